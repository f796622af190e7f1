package boot

import (
	"crypto/ed25519"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestAPhoneHomeKeepsOnlyTheKeysOfItsForm(t *testing.T) {
	public, err := ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	form := url.Values{
		"pub_key_ed25519": {key + " root@\x1b[2Jweb\n@cert-authority * " + key + "\n"},
		"pub_key_ecdsa":   {"N/A"}, "pub_key_rsa": {"ssh-rsa AAAA"},
	}
	fleet := &fakeFleet{}
	reply := ask(Options{Fleet: fleet}, http.MethodPost, attemptPath+"phone-home", form.Encode())
	want(t, reply, http.StatusOK, "stored\n")
	if !slices.Equal(fleet.signal.HostKeys, []string{key}) {
		t.Errorf("the host got %q", fleet.signal.HostKeys)
	}
}
