package listen

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"
)

// Authority is a certificate authority that lives as long as one case.
type Authority struct{ root *tls.Certificate }

// Chain describes what a server presents. Its zero value is one valid certificate for loopback.
type Chain struct {
	Intermediates int
	// LeafBytes pads the first certificate to exactly that size.
	LeafBytes int
	// Expired and OtherName each make it invalid.
	Expired, OtherName bool
}

// NewAuthority makes a key and a root certificate.
func NewAuthority() (*Authority, error) {
	root, err := sign(authorityTemplate("mcp-conform root "+rand.Text()[:8]), nil)
	return &Authority{root}, err
}

// NewTLS returns the settings of an ordinary server under a new authority.
func NewTLS() (*TLS, error) {
	authority, err := NewAuthority()
	if err != nil {
		return nil, err
	}
	return authority.Serve(Chain{})
}

// PEM returns the root certificate.
func (a *Authority) PEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw}))
}

// Serve returns the settings of a server that presents such a chain, to a client that trusts the authority.
func (a *Authority) Serve(chain Chain) (*TLS, error) {
	certificate, err := a.Issue(chain)
	return &TLS{Authority: a.PEM(),
		Certificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate, nil }}, err
}

// Issue makes a chain, which leaves out the root.
func (a *Authority) Issue(chain Chain) (issuer *tls.Certificate, err error) {
	var above [][]byte
	issuer = a.root
	for i := range chain.Intermediates {
		if issuer, err = sign(authorityTemplate(fmt.Sprintf("mcp-conform intermediate %d", i)), issuer); err != nil {
			return nil, err
		}
		above = append([][]byte{issuer.Leaf.Raw}, above...)
	}
	template := leafTemplate(chain)
	// The length of a signature varies by chance, so an exact size takes a few tries.
	const tries = 200
	for padding, try := 0, 0; try < tries; try++ {
		if padding > 0 {
			// RFC 5612 sets this enterprise number aside for examples.
			template.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 32473, 1},
				Value: make([]byte, padding)}}
		}
		leaf, err := sign(template, issuer)
		if err != nil {
			return nil, err
		}
		if chain.LeafBytes == 0 || len(leaf.Leaf.Raw) == chain.LeafBytes {
			leaf.Certificate = append(leaf.Certificate, above...)
			return leaf, nil
		}
		padding += chain.LeafBytes - len(leaf.Leaf.Raw)
	}
	return nil, errors.New("no certificate has that size")
}

func authorityTemplate(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageCertSign,
		BasicConstraintsValid: true, IsCA: true,
		NotBefore: time.Now().Add(-72 * time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
}

func leafTemplate(chain Chain) *x509.Certificate {
	template := authorityTemplate("mcp-conform server")
	template.IsCA, template.KeyUsage, template.ExtKeyUsage = false, x509.KeyUsageDigitalSignature,
		[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	template.DNSNames, template.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)}
	if chain.OtherName {
		template.DNSNames, template.IPAddresses = []string{"other.test"}, nil
	}
	if chain.Expired {
		template.NotAfter = time.Now().Add(-48 * time.Hour)
	}
	return template
}

// sign gives a template a new key. With no issuer, that key signs it.
func sign(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	parsed, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: parsed}, err
}
