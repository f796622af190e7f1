package cli

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

// e2e/ansible has Ansible itself read the inventories.
func TestAnInventoryHasEveryPage(t *testing.T) {
	serveAs(t, asBlue, func(w http.ResponseWriter, r *http.Request) {
		page := wire.List[wire.Instance]{Next: "second", Items: []wire.Instance{{
			ID: "1e3", Name: "yes", Tenant: "blue", Host: "r1-n1", Pool: "default", Status: wire.StatusReady, Image: "os",
			LastSeenAddress: "2001:db8::1", MACs: []string{"12:34:56:12:34:56"}, SSHHostKeys: []string{"ssh-ed25519 AA+/="},
			Labels: map[string]string{"role": "web", "on": "{{ 7*7 }}\x1b"},
		}}}
		if r.URL.Query().Get("cursor") == "second" {
			page = wire.List[wire.Instance]{Items: []wire.Instance{{Name: "all", Tenant: "blue", Status: wire.StatusFailed}}}
		}
		answer(w, http.StatusOK, page)
	})
	const want = `all:
  hosts:
    "blue+all":
      reeve_id: ""
      reeve_name: "all"
      reeve_tenant: "blue"
      reeve_host: ""
      reeve_pool: ""
      reeve_status: "Failed"
      reeve_image: ""
      reeve_labels: {}
      reeve_macs: []
      reeve_ssh_host_keys: []
    "yes":
      ansible_host: "2001:db8::1"
      reeve_id: "1e3"
      reeve_name: "yes"
      reeve_tenant: "blue"
      reeve_host: "r1-n1"
      reeve_pool: "default"
      reeve_status: "Ready"
      reeve_image: "os"
      reeve_labels:
        "on": !unsafe "{{ 7*7 }}�"
        "role": "web"
      reeve_macs:
        - "12:34:56:12:34:56"
      reeve_ssh_host_keys:
        - "ssh-ed25519 AA+/="
  children:
    label_on_7_7__5ccf8762:
      hosts:
        "yes": {}
    label_role_web:
      hosts:
        "yes": {}
    no_address:
      hosts:
        "blue+all": {}
    status_failed:
      hosts:
        "blue+all": {}
    status_ready:
      hosts:
        "yes": {}
    tenant_blue:
      hosts:
        "blue+all": {}
        "yes": {}
`
	if printed, code := reeve("", "instance list -o ansible"); printed != want || code != 0 {
		t.Errorf("exit code %d:\n%s", code, printed)
	}
	if printed, _ := reeve("", "instance list -o ansible --limit 1"); !strings.Contains(printed, "There are more") {
		t.Errorf("a part of the list is not called one:\n%s", printed)
	}
}

func TestDifferentLabelsNeverShareAGroup(t *testing.T) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 3; i++ {
		for _, character := range "aA_-./" {
			texts = append(texts, texts[i]+string(character))
		}
	}
	valid, labelOf := regexp.MustCompile(`^label_\w+$`), map[string]string{}
	for _, rest := range texts[:43] {
		for _, value := range append(texts, "é", "è", "a a", "=a") {
			label, group := "a"+rest+"="+value, groupName("label", "a"+rest, value)
			if other, taken := labelOf[group]; taken || !valid.MatchString(group) {
				t.Fatalf("%s has the group %s, which is no good name, or that of %q", label, group, other)
			}
			labelOf[group] = label
		}
	}
}
