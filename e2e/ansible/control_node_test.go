//go:build e2e

package ansible

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
)

// controlNode is a folder in which reeve and Ansible are run.
type controlNode struct {
	t      *testing.T
	folder string
	env    []string
}

func newControlNode(t *testing.T, server, token string) *controlNode {
	binary, err := rig.Binary()
	must(t, err)
	c := &controlNode{t: t, folder: t.TempDir()}
	must(t, os.Symlink(binary, filepath.Join(c.folder, "reeve")))
	c.write("ansible.cfg", "[defaults]\ntransport = local\n[inventory]\nany_unparsed_is_failed = true\n")
	c.env = []string{
		"PATH=" + c.folder + ":" + os.Getenv("PATH"), "HOME=" + c.folder, "LC_ALL=C.UTF-8",
		"ANSIBLE_CONFIG=" + filepath.Join(c.folder, "ansible.cfg"), "REEVE_SERVER=" + server, "REEVE_TOKEN=" + token,
	}
	return c
}

// listing is for instances that no simulated machine gives, such as one with an IPv6 address.
func listing(t *testing.T, instances ...wire.Instance) *controlNode {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+wire.BasePath+"/whoami", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(wire.Identity{Role: wire.RoleTenant, Name: "blue"})
	})
	routes.HandleFunc("GET "+wire.BasePath+"/instances", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(wire.List[wire.Instance]{Items: instances})
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	c := newControlNode(t, server.URL, "a-token")
	c.run("reeve instance list -o ansible > inventory.yml")
	return c
}

func (c *controlNode) write(name, content string) {
	c.t.Helper()
	path := filepath.Join(c.folder, name)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(c.t, os.WriteFile(path, []byte(content), 0o600))
}

// run fails the test if anything goes to standard error, where Ansible's warnings do.
func (c *controlNode) run(script string, args ...string) string {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(c.t.Context(), "bash", append([]string{"-euo", "pipefail", "-c", script, "-"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.folder, c.env, &stdout, &stderr
	if err := cmd.Run(); err != nil || stderr.Len() > 0 {
		c.t.Fatalf("%s\n%v\n%s%s", script, err, &stderr, &stdout)
	}
	return stdout.String()
}

// text is a string as ansible-inventory prints it, which wraps one that it will not evaluate.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		Text string `json:"__ansible_unsafe"`
	}
	if json.Unmarshal(data, &wrapped) == nil {
		*t = text(wrapped.Text)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

type variables struct {
	Address  text            `json:"ansible_host"`
	ID       text            `json:"reeve_id"`
	Name     text            `json:"reeve_name"`
	Tenant   text            `json:"reeve_tenant"`
	Host     text            `json:"reeve_host"`
	Status   text            `json:"reeve_status"`
	Labels   map[string]text `json:"reeve_labels"`
	MACs     []text          `json:"reeve_macs"`
	HostKeys []text          `json:"reeve_ssh_host_keys"`
}

// inventory gives the hosts and the groups of inventory.yml, as Ansible reads them.
func (c *controlNode) inventory() (hosts map[string]variables, groups map[string][]string) {
	c.t.Helper()
	var read map[string]struct {
		Hosts    []string
		HostVars map[string]variables
	}
	must(c.t, json.Unmarshal([]byte(c.run("ansible-inventory -i inventory.yml --list")), &read))
	groups = map[string][]string{}
	for name, group := range read {
		if len(group.Hosts) > 0 {
			groups[name] = slices.Sorted(slices.Values(group.Hosts))
		}
	}
	return read["_meta"].HostVars, groups
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
