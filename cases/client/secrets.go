package client

import (
	"crypto/rand"

	"github.com/mcp-conform/mcp-conform/harness"
)

// secretStem begins every code, token and secret, so that the run has only one text to mask.
var secretStem = rand.Text()

// secretStore makes codes, tokens and secrets, and remembers them so that a case can look for leaks.
type secretStore struct {
	t   *harness.T
	all []string
}

func (s *secretStore) mint() string {
	secret := s.t.Secret(secretStem) + rand.Text()[:8]
	s.all = append(s.all, secret)
	return secret
}
