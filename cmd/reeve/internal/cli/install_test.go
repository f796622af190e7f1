package cli

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/crypto/ssh"
	textunicode "golang.org/x/text/encoding/unicode"

	"example.com/reeve/api/wire"
)

const instanceID = "3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10"

// keyPair gives other keys for each number.
func keyPair(t *testing.T, number byte) (private, public string) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{number}, ed25519.SeedSize))
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	half, err := ssh.NewPublicKey(key.Public())
	if blockErr != nil || err != nil {
		t.Fatal(blockErr, err)
	}
	return string(pem.EncodeToMemory(block)), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(half)))
}

func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func inUTF16(t *testing.T, text string, mark textunicode.BOMPolicy) string {
	encoded, err := textunicode.UTF16(textunicode.LittleEndian, mark).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// takeOrders answers a create, and knows the one stored key "deploy".
func takeOrders(t *testing.T) *wire.NewInstance {
	var sent wire.NewInstance
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, wire.BasePath) {
		case "/instances":
			sent = wire.NewInstance{}
			if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
				t.Error(err)
			}
			answer(w, 201, wire.Instance{})
		case "/whoami", "/ssh-keys/deploy":
			answer(w, 200, struct{}{})
		default:
			answer(w, 404, wire.Problem{Code: wire.CodeNotFound})
		}
	})
	return &sent
}

func TestAnSSHKeyIsANameAFileOrAKey(t *testing.T) {
	sent := takeOrders(t)
	private, one := keyPair(t, 1)
	_, two := keyPair(t, 2)
	inFolderWith(t, map[string]string{
		"deploy": private, "id.pub": "\ufeff" + one + "\r\n\r\n", "team keys": one + "\n" + two + "\n",
		"utf-16": inUTF16(t, one+" jö\r\n", textunicode.UseBOM), "unmarked": inUTF16(t, one, textunicode.IgnoreBOM),
		"latin-1": one + " j\xf6",
	})
	for given, want := range map[string][]string{
		"laptop": {"laptop"}, "deploy": {"deploy"}, "id.pub": {one}, "./team keys": {one, two}, "utf-16": {one + " jö"},
		"unmarked": {one}, "latin-1": {one + " j?"}, two + " a,b": {two + " a,b"}, "-": {two},
	} {
		printed, code := reeveWith(two, "instance", "create", "--ssh-key", "first", "--ssh-key", given)
		if code != 0 || !slices.Equal(sent.SSHKeys, append([]string{"first"}, want...)) {
			t.Errorf("%s sends %q: %s", given, sent.SSHKeys, printed)
		}
	}
}

func TestAPrivateKeyStaysOnTheMachine(t *testing.T) {
	serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
	private, _ := keyPair(t, 1)
	inFolderWith(t, map[string]string{"id": private, "utf-16": inUTF16(t, private, textunicode.UseBOM)})
	for _, given := range []string{"./id", "./utf-16", "-", private} {
		for _, args := range [][]string{
			{"ssh-key", "add", "mine"}, {"instance", "create", "--ssh-key"}, {"instance", "reinstall", "a", "--ssh-key"},
		} {
			printed, code := reeveWith(private, append(args, given)...)
			if code != exitUsage || !strings.Contains(printed, "is a private key") ||
				strings.Contains(printed, strings.Split(private, "\n")[2]) {
				t.Errorf("%v %.20q: exit code %d: %s", args, given, code, printed)
			}
		}
	}
}

func TestRootDiskHints(t *testing.T) {
	sent := takeOrders(t)
	printed, _ := reeveWith("", "instance", "create", "--root-disk", "serial=S1, minGiB=400,rotational=false",
		"--root-disk", "Model=PM 9A3,wwn=0x5")
	want := wire.RootDisk{Serial: "S1", WWN: "0x5", Model: "PM 9A3", MinGiB: 400, Rotational: new(false)}
	if !reflect.DeepEqual(sent.RootDisk, want) {
		t.Errorf("sent %+v: %s", sent.RootDisk, printed)
	}
	for hints, cause := range map[string]string{
		"/dev/sda": "write KEY=VALUE", "name=sda": "is none of serial", "serial=": "has no value",
		"minGiB=400G": "whole number", "minGiB=0": "above zero", "rotational=ssd": "true or false",
		"serial=a,rotational": "each hint as KEY=VALUE", "minGiB=1,min-gib=2": "given twice",
	} {
		if printed, code := reeve("", "instance create --root-disk "+hints); code != exitUsage ||
			!strings.Contains(printed, cause) {
			t.Errorf("%s: exit code %d: %s", hints, code, printed)
		}
	}
}

func TestAWaitTellsProgressAndEndsWithTheWayIn(t *testing.T) {
	const foreign = "\x1b[2J\u009b\r\nforged"
	at := func(phase string, percent int) wire.Instance {
		return wire.Instance{ID: instanceID, Status: wire.StatusProvisioning,
			Progress: &wire.Progress{Phase: phase, Percent: percent}}
	}
	steps := []wire.Instance{at("starting", 0), at("writing", 41), at("writing", 47), at("copy"+foreign, 5), {
		ID: instanceID, Name: "web", Host: "r1", Status: wire.StatusReady, Evidence: "phone-home",
		LastSeenAddress: "192.0.2.7", SSHHostKeys: []string{"ssh-ed25519 AAAA", "ssh-rsa " + foreign},
	}}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/events") {
			answer(w, 200, wire.List[wire.Event]{})
			return
		}
		answer(w, 200, steps[0])
		steps = steps[min(1, len(steps)-1):]
	})
	waited, code := reeve("", "instance create --image os --wait")
	if code != 0 || !strings.Contains(waited, "writing 41%") || strings.Contains(waited, "47%") ||
		!strings.Contains(waited, "forged 5%") || !strings.Contains(waited, "with evidence phone-home") {
		t.Errorf("exit code %d: %s", code, waited)
	}
	shown, _ := reeve("", "instance show "+instanceID)
	for _, printed := range []string{waited, shown} {
		if !strings.Contains(printed, "192.0.2.7") || !strings.Contains(printed, "ssh-ed25519 AAAA\n") ||
			strings.ContainsFunc(printed, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("printed %q", printed)
		}
	}
}

func TestAPlainRebootTakesNoImage(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s was sent", r.Method)
		}
		answer(w, 200, wire.Instance{ID: instanceID, Image: "old"})
	})
	for line, want := range map[string]string{
		"reboot --image os": "reeve instance reinstall", "reboot --ssh-key a": "reeve instance reinstall",
		"reinstall --image os": "The image os overwrites the root disk", "reinstall": "The image old overwrites",
	} {
		if printed, code := reeve("", "instance "+line+" "+instanceID); code != exitUsage ||
			!strings.Contains(printed, want) {
			t.Errorf("%s: exit code %d: %s", line, code, printed)
		}
	}
}
