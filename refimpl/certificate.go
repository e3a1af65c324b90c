package refimpl

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"net/url"
	"os"

	"github.com/mcp-conform/mcp-conform/refimpl/internal/tlsguard"
)

// certificate loads or makes the one certificate of all TLS endpoints. It is empty if nothing needs it.
func (c Config) certificate() (tls.Certificate, error) {
	if c.CertFile != "" || c.KeyFile != "" {
		if c.CertFile == "" || c.KeyFile == "" || c.WriteCA != "" {
			return tls.Certificate{},
				errors.New("give a certificate together with its key, and then ask for no authority file")
		}
		return loadKeyPair(c.CertFile, c.KeyFile)
	}
	var hosts []string
	for _, address := range append([]string{c.IssuerURL}, c.URLs...) {
		if location, err := url.Parse(address); err == nil && schemes[location.Scheme].protocols != nil {
			hosts = append(hosts, location.Hostname())
		}
	}
	if hosts == nil && c.WriteCA == "" {
		return tls.Certificate{}, nil
	}
	certificate, authority, err := tlsguard.NewCertificate(hosts...)
	if err == nil && c.WriteCA != "" {
		err = os.WriteFile(c.WriteCA, authority, 0o644)
	}
	return certificate, err
}

// loadKeyPair allows a byte order mark, behind which package pem would miss the first block.
func loadKeyPair(certFile, keyFile string) (tls.Certificate, error) {
	chain, chainErr := os.ReadFile(certFile)
	key, keyErr := os.ReadFile(keyFile)
	if err := cmp.Or(chainErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	mark := []byte("\uFEFF")
	return tls.X509KeyPair(bytes.TrimPrefix(chain, mark), bytes.TrimPrefix(key, mark))
}
