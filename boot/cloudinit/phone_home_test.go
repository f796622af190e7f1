package cloudinit

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestThePhoneHomeScriptPostsTheHostKeysAsTheModuleDoes(t *testing.T) {
	posted := make(chan url.Values, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			t.Error(err)
		}
		posted <- r.PostForm
	}))
	defer server.Close()
	folder := t.TempDir()
	for kind, text := range map[string]string{"ed25519": "ssh-ed25519 A+b/c= root@web&x\n", "rsa": "ssh-rsa B++\n"} {
		if err := os.WriteFile(filepath.Join(folder, "ssh_host_"+kind+"_key.pub"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	script := strings.ReplaceAll(phoneHomeScript(server.URL), "/etc/ssh", folder)
	shell := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(script, "tries=1200", "tries=1", 1))
	shell.Env = []string{"PATH=" + os.Getenv("PATH")}
	if output, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	want := url.Values{"pub_key_ed25519": {"ssh-ed25519 A+b/c="}, "pub_key_rsa": {"ssh-rsa B++"}}
	if got := <-posted; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}
