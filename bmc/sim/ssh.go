package sim

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// SSH is what cloud-init has set up for an OS's SSH server.
type SSH struct {
	// HostKeys are public keys without a comment. Each install makes new ones.
	HostKeys []string
	// AuthorizedKeys are the public-keys of the seed.
	AuthorizedKeys []string
}

// SSH tells the keys of the OS that was installed last. It has none before cloud-init has run.
func (m *Machine) SSH() SSH {
	m.mu.Lock()
	defer m.mu.Unlock()
	os := m.disk.drives[m.disk.root].os
	if os == nil {
		return SSH{}
	}
	return SSH{HostKeys: slices.Clone(os.ssh.HostKeys), AuthorizedKeys: slices.Clone(os.ssh.AuthorizedKeys)}
}

// newHostKeys meets no error: the system's random source does not fail, and SSH knows each kind of key.
func (m *Machine) newHostKeys() []string {
	edwards, _, _ := ed25519.GenerateKey(rand.Reader)
	keys := []crypto.PublicKey{randomRSAKey(), edwards}
	if !m.bmc.faults.has(HostKeyMissing) {
		nist, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		keys = append(keys, &nist.PublicKey)
	}
	var lines []string
	for _, key := range keys {
		public, _ := ssh.NewPublicKey(key)
		lines = append(lines, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))))
	}
	return lines
}

// randomRSAKey has any odd number for its modulus. Nothing is signed with it, and a search for primes
// would take a large fleet minutes.
func randomRSAKey() *rsa.PublicKey {
	modulus := make([]byte, 3072/8)
	_, _ = rand.Read(modulus)
	modulus[0] |= 0x80
	modulus[len(modulus)-1] |= 1
	return &rsa.PublicKey{N: new(big.Int).SetBytes(modulus), E: 65537}
}

// hostKeyField is cloud-init's name for a key in its phone-home.
func hostKeyField(key string) string {
	kind, _, _ := strings.Cut(key, " ")
	return map[string]string{
		ssh.KeyAlgoRSA: "pub_key_rsa", ssh.KeyAlgoECDSA256: "pub_key_ecdsa", ssh.KeyAlgoED25519: "pub_key_ed25519",
	}[kind]
}
