package sshkey

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// keygen runs OpenSSH's ssh-keygen, which these tests take as the measure.
func keygen(t *testing.T, args ...string) string {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), "ssh-keygen", args...).Output()
	if err != nil {
		t.Fatalf("ssh-keygen %v: %v", args, err)
	}
	return string(printed)
}

// newPair gives the path of the private key, and the texts of both.
func newPair(t *testing.T, args ...string) (path, private, public string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "id")
	keygen(t, append([]string{"-q", "-N", "", "-C", "me at laptop", "-f", path}, args...)...)
	return path, read(t, path), strings.TrimSpace(read(t, path+".pub"))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	for _, kind := range [][]string{{"-t", "ed25519"}, {"-t", "ecdsa"}, {"-t", "rsa", "-b", "2048"}} {
		path, _, public := newPair(t, kind...)
		fingerprint := strings.Fields(keygen(t, "-l", "-f", path))[1]
		exported := strings.SplitN(keygen(t, "-e", "-f", path), "\n", 3)
		block := exported[0] + "\nSubject: me\ncomment: \"me at \\\nlaptop\"\n" + exported[2]
		for _, text := range []string{
			public, "\ufeff" + public + "\r\n\r\n", "\n# mine\n  " + public + " \r", strings.ReplaceAll(public, " ", "\t"),
			strings.ReplaceAll(public, " ", "\u00a0 "), block, strings.ReplaceAll(block, "\n", "\r\n"),
		} {
			if key, err := ParseOne(text); err != nil || key.Line() != public || key.Fingerprint() != fingerprint {
				t.Errorf("%q is not read as %s: %v", text, fingerprint, err)
			}
		}
		if keys, err := Parse(public + "\n" + keygen(t, "-e", "-f", path) + "\ufeff" + public); len(keys) != 3 {
			t.Errorf("joined files give %d keys: %v", len(keys), err)
		}
	}
}

func TestACommentStaysOneShortLineOfText(t *testing.T) {
	t.Parallel()
	_, _, public := newPair(t, "-t", "ed25519")
	key, err := ParseOne(public + "\x1b[2J\u202e" + strings.Repeat("ü", 1000))
	if err != nil || len(key.Comment) > maxCommentBytes || !strings.HasPrefix(key.Comment, "me at laptop [2J ü") {
		t.Errorf("the comment is %q: %v", key.Comment, err)
	}
}

func TestPrivateKeysAreToldApart(t *testing.T) {
	t.Parallel()
	_, openSSH, public := newPair(t, "-t", "ed25519")
	_, pem, _ := newPair(t, "-t", "ecdsa", "-m", "PEM")
	_, pkcs8, _ := newPair(t, "-t", "ecdsa", "-m", "PKCS8", "-N", "a passphrase")
	for i, text := range []string{
		openSSH, pem, pkcs8, public + "\n" + openSSH, strings.ReplaceAll(openSSH, "\n", " "),
		strings.Split(openSSH, "\n")[1], "PuTTY-User-Key-File-3: ssh-ed25519\r\nEncryption: none\r\n",
		"---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\n",
	} {
		if _, err := Parse(text); !errors.Is(err, ErrPrivate) {
			t.Errorf("private key %d gives %v", i, err)
		}
	}
}

func TestWhatIsNoKeyIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	path, _, public := newPair(t, "-t", "rsa", "-b", "2048")
	keygen(t, "-q", "-s", path, "-I", "me", path+".pub")
	block := keygen(t, "-e", "-f", path)
	for text, cause := range map[string]string{
		" \n# nothing\n":                           "is empty",
		"<html>404</html>":                         "is not a public key",
		public[:200]:                               "cut short",
		public[:72] + "\n" + public[72:]:           "broken over several lines",
		public + "\nnonsense":                      "line 2 is not a public key",
		public + "\n" + public:                     "holds 2 keys",
		public + public:                            "second key",
		`from="192.0.2.1" ` + public:               "has options",
		"server.example " + public:                 "a host's name",
		read(t, path+"-cert.pub"):                  "is a certificate",
		keygen(t, "-e", "-m", "PKCS8", "-f", path): "ssh-keygen -i -m PKCS8",
		keygen(t, "-e", "-m", "PEM", "-f", path):   "ssh-keygen -i -m PEM",
		block[:len(block)-40]:                      "damaged SSH2",
		strings.Replace(block, "AAAA", "AAA", 1):   "damaged SSH2",
		strings.Repeat(" ", MaxTextBytes) + public: "the limit",
	} {
		if _, err := ParseOne(text); err == nil || !strings.Contains(err.Error(), cause) ||
			strings.Contains(err.Error(), public[8:30]) {
			t.Errorf("%.80q gives %v, want %q", text, err, cause)
		}
	}
}
