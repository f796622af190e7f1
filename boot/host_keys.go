package boot

import (
	"net/url"
	"strings"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/actors/lifecycle"
)

// maxHostKeyBytes holds an RSA key of 16,384 bits.
const maxHostKeyBytes = 3000

// hostKeysOf reads the form that cloud-init's phone_home posts. Each key is written anew, so that nothing else of the
// machine's text is kept. What is no key, such as cloud-init's "N/A", is left out.
func hostKeysOf(body string) (keys lifecycle.HostKeys) {
	form, _ := url.ParseQuery(body) // a phone-home counts whatever its body
	for _, field := range []string{"pub_key_ed25519", "pub_key_ecdsa", "pub_key_rsa"} {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(form.Get(field)))
		if err != nil {
			continue
		}
		if text := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))); len(text) <= maxHostKeyBytes {
			keys = append(keys, text)
		}
	}
	return keys
}
