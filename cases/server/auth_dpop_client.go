package server

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/cases/internal/proofs"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/asclient"
	"github.com/mcp-conform/mcp-conform/harness/auth/dpop"
	. "github.com/mcp-conform/mcp-conform/harness/match"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

// dpopMetadata skips the case unless the server declares DPoP, there or in the refusal that it also returns.
func dpopMetadata(t *harness.T) (metadata message.JSON, refusal message.Reply) {
	refusal = knockWithoutToken(t)
	metadata = t.Server().Auth().ResourceMetadata(refusal).Result
	if !metadata.Get(dpop.AlgorithmsMember).Exists() && !t.Server().OnlyDPoP() && refusal.ChallengeOf(dpop.Name) == nil {
		t.Skip("the server does not declare DPoP")
	}
	return metadata, refusal
}

// boundClient has a token that is bound to its key.
type boundClient struct {
	t *harness.T
	*proofs.Holder
	token string
	// greetsAsLegacy is set for a server whose era discovery could not find, since it had no such token.
	greetsAsLegacy bool
}

// tryBoundToken also returns the reply to a request with a valid proof.
func tryBoundToken(t *harness.T) (*boundClient, message.Reply) {
	metadata, _ := dpopMetadata(t)
	c := &boundClient{t: t, Holder: proofs.NewHolder(t, metadata, t.Server().Auth().Resource().String())}
	c.token = t.Server().Auth().BoundToken(c.Key)
	reply := c.knock(proofs.Valid)
	// Behind a proxy, a server knows itself by its public URL.
	if public := metadata.Get("resource").Text(); reply.Status == http.StatusUnauthorized && public != "" &&
		public != c.Address {
		c.Address = public
		reply = c.knock(proofs.Valid)
	}
	if !admitted(t, reply) && reply.Status != http.StatusUnauthorized && t.Server().LockedOut() {
		c.greetsAsLegacy = true
		reply = c.knock(proofs.Valid)
	}
	return c, reply
}

// newBoundClient skips the case unless a valid proof gets in.
func newBoundClient(t *harness.T) *boundClient {
	c, reply := tryBoundToken(t)
	if !admitted(t, reply) {
		t.Skip("a bound token with a valid proof got %s; see auth/dpop/accepted", reply)
	}
	return c
}

func (c *boundClient) knock(flaw proofs.Flaw) message.Reply {
	return c.present(dpop.Name, c.token, "a bound token", flaw)
}

// present makes a harmless request on a new connection.
func (c *boundClient) present(scheme, token, what string, flaw proofs.Flaw) message.Reply {
	t, guard := c.t, firstGuard(c.t)
	return c.Send(t, flaw, token, func(fields []string) message.Reply {
		s := t.Server().ConnectAs("", nil)
		if guard != asclient.Greeting && !t.Modern() {
			s.Handshake()
		}
		r := s.Harmless(guard)
		if c.greetsAsLegacy {
			r = s.Initialize(legacy)
		}
		r.Label = "a request with " + what + " and " + flaw.What
		reply := s.Try(withProofs(r, scheme, token, fields...))
		if guard == asclient.Greeting && reply.Header.Get(message.HeaderSession) != "" {
			s.Adopt(reply)
			proof := c.Key.Proof(http.MethodDelete, c.Address, token, c.Nonce).Sign()
			t.Aside(func() { s.Try(withProofs(s.Bodiless(http.MethodDelete), scheme, token, proof)) })
			s.Close()
		}
		return reply
	})
}

func withProofs(r *asclient.Request, scheme, token string, fields ...string) *asclient.Request {
	for _, field := range fields {
		r.Header.Add(dpop.Name, field)
	}
	return r.WithHeader("Authorization", scheme+" "+token)
}

func expectUnauthorized(t *harness.T, reply message.Reply) {
	t.Expect(reply).NotTo(beAdmitted(t))
	t.Expect(reply).To(HaveStatus(http.StatusUnauthorized))
}

// turnsAway is the body of a case in which each flaw must keep a bound token out.
func turnsAway(flaws ...proofs.Flaw) func(*harness.T) {
	return func(t *harness.T) {
		c := newBoundClient(t)
		eachInput(t, flaws, func(flaw proofs.Flaw) { expectUnauthorized(t, c.knock(flaw)) })
	}
}
