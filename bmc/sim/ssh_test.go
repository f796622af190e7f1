package sim

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

func TestCloudInitPostsWhatItsListNames(t *testing.T) {
	const all = "fqdn hostname instance_id pub_key_ecdsa pub_key_ed25519 pub_key_rsa"
	for post, want := range map[string]string{
		"":                                   all,
		"post: all":                          all,
		"post: []":                           "",
		`post: ["pub_key_rsa", instance_id]`: "instance_id pub_key_rsa",
		"post:\n    - pub_key_ed25519\n    - hostname": "hostname pub_key_ed25519",
	} {
		onRig(t, post, Config{}, func(b *rig) {
			b.put("/seed/meta-data", "instance-id: i-1\n")
			b.put("/seed/user-data", "phone_home:\n  "+post+"\n  url: "+site+"/signal/home\n")
			b.serve(Script{CloudInit: true, NoSignals: true})
			b.netBoot()
			expect(b, "signals", b.signals(), "home")
			expect(b, "fields", strings.Join(slices.Sorted(maps.Keys(b.lastForm())), " "), want)
		})
	}
}

func TestSSHKeys(t *testing.T) {
	onRig(t, "each install has its own", Config{}, func(b *rig) {
		b.bootAgent(b.imageJob())
		first := b.SSH()
		expect(b, "authorized", strings.Join(first.AuthorizedKeys, ", "), "first key, second key")
		for field, kind := range map[string]string{
			"pub_key_rsa": ssh.KeyAlgoRSA, "pub_key_ecdsa": ssh.KeyAlgoECDSA256, "pub_key_ed25519": ssh.KeyAlgoED25519,
		} {
			key, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(b.lastForm().Get(field)))
			if err != nil || key.Type() != kind || comment != "root@sim-0" ||
				!slices.Contains(first.HostKeys, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))) {
				b.t.Errorf("%s is %q: %v", field, b.lastForm().Get(field), err)
			}
		}
		b.Reboot()
		settle()
		expect(b, "the same after a reboot", slices.Equal(b.SSH().HostKeys, first.HostKeys), true)

		b.Inject(HostKeyMissing)
		b.bootAgent(b.imageJob())
		expect(b, "a missing key", b.lastForm().Get("pub_key_ecdsa"), "N/A")
		expect(b, "keys", len(b.SSH().HostKeys), 2)
		for _, key := range b.SSH().HostKeys {
			expect(b, "an old key", slices.Contains(first.HostKeys, key), false)
		}
	})
}
