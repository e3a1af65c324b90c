package dpop

import (
	"net/url"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
)

func FuzzVerify(f *testing.F) {
	key, err := NewKey()
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	request := Request{"POST", &url.URL{Scheme: "https", Host: "mcp.example", Path: "/mcp"}, "token"}
	proof, err := key.Prove(request, "")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(proof)
	f.Add("e30.e30.")
	f.Fuzz(func(t *testing.T, text string) {
		if verified, err := Verify([]string{text}, request); err == nil {
			NewWithT(t).Expect(verified).To(HaveField("Thumbprint", HaveLen(len(key.Thumbprint))))
		}
	})
}

func TestEquivalentURLs(t *testing.T) {
	g := NewWithT(t)
	key, err := NewKey()
	g.Expect(err).NotTo(HaveOccurred())
	proof, err := key.Prove(Request{Method: "GET", URL: &url.URL{Scheme: "https", Host: "MCP.example:443", RawQuery: "a"}}, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Verify([]string{proof}, Request{Method: "GET", URL: &url.URL{Scheme: "https", Host: "mcp.example", Path: "/"}})).
		To(HaveField("Thumbprint", key.Thumbprint))
}

func TestSeenIsBounded(t *testing.T) {
	g := NewWithT(t)
	var seen Seen
	for i := range 2*maxSeen + 1 {
		if err := seen.Spend(Proof{ID: strconv.Itoa(i)}); err != nil {
			t.Fatal(err)
		}
	}
	g.Expect(seen.Spend(Proof{ID: strconv.Itoa(maxSeen)})).NotTo(Succeed())
	g.Expect(seen.Spend(Proof{ID: "0"})).To(Succeed())
}
