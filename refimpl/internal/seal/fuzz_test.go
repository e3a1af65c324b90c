package seal_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/mcp-conform/mcp-conform/harness/limits"
	"github.com/mcp-conform/mcp-conform/refimpl/internal/seal"
)

// A token opens as it was sealed, and neither after any edit nor for another binding.
func FuzzOpen(f *testing.F) {
	f.Add([]byte("state"), "tool", "user", uint8(3), uint8(1), "A")
	f.Add([]byte{}, "", "a", uint8(200), uint8(0), "\n")
	sealer := seal.New(limits.Values{})
	f.Fuzz(func(t *testing.T, state []byte, name, issuer string, at, dropped uint8, inserted string) {
		binding := seal.Binding{Name: name, Issuer: issuer}
		token, err := sealer.Seal(binding, state)
		if opened, openErr := sealer.Open(binding, token); err != nil || openErr != nil || !bytes.Equal(opened, state) {
			t.Fatalf("opened %q (%v, %v)", opened, err, openErr)
		}
		edited := token[:min(int(at), len(token))] + inserted + token[min(int(at)+int(dropped), len(token)):]
		if _, err := sealer.Open(binding, edited); edited != token && !errors.Is(err, seal.ErrInvalid) {
			t.Fatalf("%q, edited to %q, got %v", token, edited, err)
		}
		if _, err := sealer.Open(seal.Binding{Name: name + issuer}, token); issuer != "" &&
			!errors.Is(err, seal.ErrInvalid) {
			t.Fatalf("another binding got %v", err)
		}
	})
}
