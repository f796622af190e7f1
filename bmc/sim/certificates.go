package sim

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// authority makes each BMC's certificate at its first handshake. All share one key, which spares a
// large fleet from generating them.
type authority struct {
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate

	mu     sync.Mutex
	issued map[identity]*tls.Config
}

type identity struct {
	bmc                                 *BMC
	selfSigned, rsaOnly, negativeSerial bool
}

var rsaKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// CACertificate is the PEM certificate that signs those of a TLS network's BMCs.
func (n *Network) CACertificate() []byte {
	if n.authority == nil {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.authority.certificate.Raw})
}

func template(name string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(1, 0, 0),
	}
}

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("making the simulated CA's key: %w", err)
	}
	ca := template("Simulated BMC CA")
	ca.IsCA, ca.BasicConstraintsValid, ca.KeyUsage = true, true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, key.Public(), key)
	if err == nil {
		ca, err = x509.ParseCertificate(der)
	}
	if err != nil {
		return nil, fmt.Errorf("making the simulated CA's certificate: %w", err)
	}
	return &authority{key: key, certificate: ca, issued: map[identity]*tls.Config{}}, nil
}

func (a *authority) configFor(b *BMC, ip netip.Addr) (*tls.Config, error) {
	id := identity{bmc: b, rsaOnly: b.Pending(TLS), negativeSerial: b.Pending(NegativeSerial)}
	id.selfSigned = b.Pending(SelfSigned) || id.negativeSerial
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.issued[id] == nil {
		config, err := a.issue(id, ip)
		if err != nil {
			return nil, err
		}
		a.issued[id] = config
	}
	return a.issued[id], nil
}

func (a *authority) issue(id identity, ip netip.Addr) (*tls.Config, error) {
	// A resumed session would hide a changed certificate.
	config := &tls.Config{MinVersion: tls.VersionTLS12, SessionTicketsDisabled: id.selfSigned || id.rsaOnly}
	leaf := template(id.bmc.m.Name())
	leaf.IPAddresses = []net.IP{ip.AsSlice()}
	var key crypto.Signer = a.key
	var err error
	switch {
	case id.rsaOnly:
		key, err = rsaKey()
		config.MaxVersion = tls.VersionTLS12
		config.CipherSuites = []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384}
	case id.selfSigned:
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	if err != nil {
		return nil, fmt.Errorf("making a simulated BMC's key: %w", err)
	}
	parent := a.certificate
	if id.selfSigned || id.rsaOnly {
		parent = leaf
	}
	der, err := x509.CreateCertificate(rand.Reader, leaf, parent, key.Public(), key)
	if err == nil && id.negativeSerial {
		der, err = negateSerial(der, key)
	}
	if err != nil {
		return nil, fmt.Errorf("making a simulated BMC's certificate: %w", err)
	}
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
	return config, nil
}

// negateSerial sets the sign bit of a certificate's serial and signs it again, as crypto/x509 refuses
// to make such a certificate.
func negateSerial(der []byte, key crypto.Signer) ([]byte, error) {
	var certificate struct {
		Content, Algorithm asn1.RawValue
		Signature          asn1.BitString
	}
	if _, err := asn1.Unmarshal(der, &certificate); err != nil {
		return nil, err
	}
	var content struct{ Version, Serial asn1.RawValue }
	if _, err := asn1.Unmarshal(certificate.Content.FullBytes, &content); err != nil {
		return nil, err
	}
	// The serial's bytes are a part of the content's, so this changes both.
	content.Serial.Bytes[0] = 0x80
	digest := sha256.Sum256(certificate.Content.FullBytes)
	signature, err := key.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	certificate.Signature = asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}
	return asn1.Marshal(certificate)
}
