package authserver

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"

	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/cases/internal/common"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/listen"
	"github.com/mcp-conform/mcp-conform/harness/message"
	"github.com/mcp-conform/mcp-conform/harness/wire"
)

// authorityEnvVar gives a launched server the PEM of the authority behind the harness's metadata documents.
const authorityEnvVar = "MCP_CONFORM_CA"

var readsDocuments = needs{Load: harness.Records, Launched: true, Since: legacy}

func documentRule(text string) *clause {
	return common.AuthClause(must, "/client-registration", "implementation-requirements", text)
}

var issuerDocumentCases = []harness.Case{
	{
		ID:     "auth-server/documents/checked",
		Title:  "A metadata document that is malformed, incomplete or about another client gives no code",
		Clause: documentRule("A client's document is valid JSON with the required members, and has its own URL as client_id."),
		Fix:    "demand client_name and redirect_uris, and a client_id that equals the document's URL exactly",
		Needs:  readsDocuments,
		Run: func(t *harness.T) {
			site := newDocumentSite(t)
			flaws := []struct {
				what  string
				write func(valid object) string
			}{
				{"has another client_id", func(d object) string {
					return message.Encode(message.With(d, object{"client_id": site.origin + "/valid"}))
				}},
				{"has no client_id", without("client_id")},
				{"has no client_name", without("client_name")},
				{"has no redirect_uris", without("redirect_uris")},
				{"is cut short", func(d object) string { return strings.TrimSuffix(message.Encode(d), "}") }},
			}
			t.Each(len(flaws), func(i int) {
				c := site.publish(strings.ReplaceAll(flaws[i].what, " ", "-"), flaws[i].write)
				a := c.authorize("an authorization request of a client whose document "+flaws[i].what, nil)
				t.Expect(a.code()).To(BeEmpty(), "the server gave a code to a client whose document %s", flaws[i].what)
			})
		},
	},
	{
		ID:     "auth-server/documents/redirect",
		Title:  "A redirect goes only to a URI in the client's metadata document",
		Clause: documentRule("The redirect URI of a request is checked against those in the client's document."),
		Fix:    "compare redirect_uri with the document's redirect_uris, as for a registered client",
		Needs:  readsDocuments,
		Run: func(t *harness.T) {
			c := newDocumentSite(t).valid
			a := c.authorize("an authorization request with a redirect URI that the document lacks",
				fields{"redirect_uri": c.redirectURI + "/elsewhere"})
			t.Expect(a.answer).To(BeNil(), "the server redirected to a URI that the document lacks")
		},
	},
	{
		ID:    "auth-server/redirect-https",
		Title: "No code goes to a redirect URI that is plain http on another host",
		Clause: common.AuthClause(must, authSecurity, "communication-security",
			"Every redirect URI is https, or on localhost."),
		Fix:   "refuse to register an http redirect URI unless its host is loopback, whatever the application_type",
		Needs: makesRecords,
		Run: func(t *harness.T) {
			newClient(t).approved()
			kinds := []string{"native", "web"}
			t.Each(len(kinds), func(i int) {
				// The harness never follows a redirect to a client, and the name leads nowhere.
				c, reply := tryRegistering(t, oauthClient{method: someMethod(t), kind: kinds[i], redirectURI: "http://mcp-conform.invalid/callback"})
				code := ""
				if reply.Outcome == message.Served && c.id != "" {
					code = c.authorize("an authorization request of a "+kinds[i]+" client at "+c.redirectURI, nil).code()
				}
				t.Expect(code).To(BeEmpty(), "the server sent a code in the clear to another host, for a %s client", kinds[i])
			})
		},
	},
}

func without(member string) func(object) string {
	return func(document object) string {
		delete(document, member)
		return message.Encode(document)
	}
}

// documentSite serves the metadata documents of clients, under TLS on loopback.
type documentSite struct {
	t         *harness.T
	origin    string
	documents sync.Map
	valid     oauthClient
}

// newDocumentSite launches the server anew with the site's authority, and skips the case unless it takes a valid document.
func newDocumentSite(t *harness.T) *documentSite {
	if !t.AuthServer().Metadata().Result.Get("client_id_metadata_document_supported").True() {
		t.Skip("the server does not declare that it reads metadata documents")
	}
	secure := orPanic(listen.NewTLS())
	site := &documentSite{t: t}
	site.origin = "https://" + serveOnLoopback(t, &tls.Config{GetCertificate: secure.Certificate}, site)
	t.AuthServer().Relaunch()
	if err := t.Instance().Start(authorityEnvVar + "=" + secure.Authority); err != nil {
		t.Block("%v", err)
	}
	site.valid = site.publish("valid", func(document object) string { return message.Encode(document) })
	if a := site.valid.authorize("an authorization request of a client with a valid document", nil); a.code() == "" {
		t.Skip("a client with a valid document got %s; for a test, have the server fetch from loopback and trust the "+
			"authority in %s", a.Reply, authorityEnvVar)
	}
	return site
}

// publish returns the client whose id leads to what write makes of a valid document.
func (s *documentSite) publish(name string, write func(valid object) string) oauthClient {
	c := oauthClient{t: s.t, id: s.origin + "/" + name, method: publicClient, redirectURI: s.origin + "/callback"}
	s.documents.Store("/"+name, write(object{"client_id": c.id, "client_name": "mcp-conform",
		"redirect_uris": []string{c.redirectURI}, "token_endpoint_auth_method": c.method}))
	return c
}

func (s *documentSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	document, ok := s.documents.Load(r.URL.Path)
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, document.(string))
}

// serveOnLoopback returns the host and port of a server that ends with the case. Without secure it is in the clear.
func serveOnLoopback(t *harness.T, secure *tls.Config, handler http.Handler) string {
	listener := wire.Watched(orPanic(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")))
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{Handler: handler, ReadTimeout: t.Timeout(), WriteTimeout: t.Timeout(), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

// orPanic unwraps a value whose making only a fault of the harness can fail.
func orPanic[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}
