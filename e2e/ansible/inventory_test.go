//go:build e2e

package ansible

import (
	"crypto/ed25519"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

// page gives the manual's section on Ansible.
func page(t *testing.T) string {
	text, err := os.ReadFile("../../docs/terraform-and-ansible.md")
	must(t, err)
	_, section, _ := strings.Cut(string(text), "\n## Ansible\n")
	return section
}

func example(t *testing.T, language string) string {
	return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page(t))[1]
}

// newSite is an operator's control node, and a Reeve with simulated machines.
func newSite(t *testing.T, machines int) *controlNode {
	node := rig.Run(t, rig.Options{Settings: map[string]string{
		"provisioning_retry_delay": "1s", "power_poll_interval": "300ms", "power_down_wait": "1s",
	}})
	network := rig.Network(t, sim.NetworkConfig{})
	images := rig.ServeImages(t)
	for i := range machines {
		_, err := network.Attach(sim.New(sim.Config{Number: i + 1, EntryURL: node.BootURL + "/boot.ipxe"}))
		must(t, err)
	}
	c := newControlNode(t, node.APIURL, node.Token())
	var hosts strings.Builder
	must(t, network.WriteInventory(&hosts))
	c.write("hosts.csv", hosts.String())
	must(t, sim.WriteScripts(c.folder, images))
	c.run("reeve host import hosts.csv --available --wait 2>&1")
	return c
}

const create = "reeve instance create --ipxe-script install.ipxe --completion phone-home --wait 2>&1 "

func TestThePagesExampleAndGroups(t *testing.T) {
	t.Parallel()
	c := newSite(t, 2)
	c.run("reeve instance list -o ansible > inventory.yml")
	if hosts, groups := c.inventory(); len(hosts)+len(groups) > 0 {
		t.Errorf("an empty list gives %v and %v", hosts, groups)
	}
	c.run("reeve tenant create blue 2>&1 > blue.token")
	c.run(create + "web-1 --label role=web")
	c.run(create + "web-1 --token-file blue.token --label role=web,zone=eu-west-1,os=debian-12.5,app/tier=db")

	if printed := c.run(example(t, "sh")); !strings.Contains(printed, "\nweb-1 | SUCCESS") ||
		!strings.Contains(printed, "\nblue+web-1 | SUCCESS") {
		t.Errorf("the example prints:\n%s", printed)
	}
	hosts, groups := c.inventory()
	id := strings.TrimSpace(c.run("reeve instance show blue/web-1 -o json | jq -r .id"))
	if got := hosts["blue+web-1"]; got.Address != "127.0.0.1" || got.ID != text(id) || got.Name != "web-1" ||
		got.Tenant != "blue" || got.Status != "Ready" || got.Host == hosts["web-1"].Host || len(got.MACs) == 0 {
		t.Errorf("the hosts are %+v", hosts)
	}
	rows := regexp.MustCompile("(?m)\\| `((?:label|tenant|status)_\\w+)` \\|$").FindAllStringSubmatch(page(t), -1)
	if len(rows) != len(groups)-1 {
		t.Errorf("the page should name all of %v but tenant_default: %q", groups, rows)
	}
	for _, row := range rows {
		if !slices.Contains(groups[row[1]], "blue+web-1") {
			t.Errorf("the instance is not in %s: %v", row[1], groups)
		}
	}
	if got := c.run("ansible -i inventory.yml 'label_role_web:&tenant_blue' --list-hosts"); !slices.Equal(
		strings.Fields(got), []string{"hosts", "(1):", "blue+web-1"}) {
		t.Errorf("one tenant's web servers are %s", got)
	}

	c.run("reeve tenant token create blue ansible --read-only 2>&1 > reader.token")
	c.run("reeve instance list --token-file reader.token -o ansible > inventory.yml")
	if hosts, _ := c.inventory(); len(hosts) != 1 || hosts["web-1"].ID != text(id) {
		t.Errorf("the tenant's own inventory has %+v", hosts)
	}
}

func TestJinjaInATenantsLabelIsNeverEvaluated(t *testing.T) {
	t.Parallel()
	c := newSite(t, 1)
	c.run("reeve tenant create blue 2>&1 > blue.token")
	c.run(create+`web --token-file blue.token --label "$1" --label "$2" --label "$3" --label "$4" --label "$5"`,
		"sum={{ 7*7 }}", "block={% if true %}{{ 7*7 }}{% endif %}", "comment=a{# b #}c", "left={", "right={ 7*7 }}")
	c.run("reeve instance list -o ansible > inventory.yml")
	c.write("vars.yml", "joined: '{{ reeve_labels.left }}{{ reeve_labels.right }}'\n")
	debug := func(inventory, argument string) string {
		return c.run(`ansible -i "$1" all -c local -e @vars.yml -m debug -a "$2"`, inventory, argument)
	}
	for argument, want := range map[string]string{
		"var=reeve_labels":               `"block": "{% if true %}{{ 7*7 }}{% endif %}"`,
		"msg='<{{ reeve_labels.sum }}>'": `"<{{ 7*7 }}>"`,
		"msg='<{{ joined }}>'":           `"<{{ 7*7 }}>"`,
		"msg={{ hostvars[inventory_hostname].reeve_labels.values() | list }}": `"a{# b #}c"`,
	} {
		if got := debug("inventory.yml", argument); !strings.Contains(got, want) || strings.Contains(got, "49") {
			t.Errorf("%s gives %s", argument, got)
		}
	}
	c.run("sed 's/!unsafe //' inventory.yml > untagged.yml")
	if got := debug("untagged.yml", "msg='<{{ reeve_labels.sum }}>'"); !strings.Contains(got, "<49>") {
		t.Errorf("Ansible evaluates nothing even without the tags, so this test shows nothing: %s", got)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	labels := map[string]string{"yes": "no", "1e3": "1e3", "all": "", "ungrouped": "~", "null": "null", "007": "0x1f",
		"a.b": "c", "a-b": "c", "a/b": "c", "a_b": "c", "a": "b_c", "A": "b_c", "day": "2027-01-01", "time": "12:30",
		"marks": `"it's" \n # [1:3] *x &y !z: -`, "list": "[1, 2]", "city": "Plzeň 東京 🙂", "ansible_host": "elsewhere",
		"ansible_connection": "winrm", strings.Repeat("k", 63): strings.Repeat("long ", 51)}
	wanted := map[string]wire.Instance{}
	add := func(host, tenant, name, address string) {
		wanted[host] = wire.Instance{
			ID: fmt.Sprint(len(wanted)), Name: name, Tenant: tenant, Status: wire.StatusProvisioning, Labels: labels,
			LastSeenAddress: address, MACs: []string{"12:34:56:12:34:56"},
		}
	}
	for _, name := range []string{"yes", "null", "1e3", "010", "1.10", "2027-01-01", "web.example", "a-b", "a_b", "A_b"} {
		add(name, "blue", name, "::1")
	}
	for _, name := range []string{
		"all", "ungrouped", "localhost", "127.0.0.1", "no_address", "label_yes_no", "tenant_blue", "status_provisioning",
	} {
		add("blue+"+name, "blue", name, "127.0.0.2")
	}
	add("a.b+c", "a.b", "c", "")
	add("a+b.c", "a", "b.c", "")
	add("a-b+yes", "a-b", "yes", "")
	c := listing(t, slices.Collect(maps.Values(wanted))...)
	c.write("group_vars/all.yml", "unused: true\n")

	hosts, groups := c.inventory()
	for name, want := range wanted {
		got := hosts[name]
		if got.ID != text(want.ID) || got.Name != text(want.Name) || got.Address != text(want.LastSeenAddress) ||
			!slices.Equal(got.MACs, []text{"12:34:56:12:34:56"}) ||
			!maps.EqualFunc(got.Labels, labels, func(got text, want string) bool { return got == text(want) }) {
			t.Errorf("%s is %+v", name, got)
		}
	}
	// Beside those of the labels: four tenants, one status, and no_address.
	if len(hosts) != len(wanted) || len(groups) != len(labels)+6 ||
		!slices.Equal(groups["no_address"], []string{"a+b.c", "a-b+yes", "a.b+c"}) {
		t.Errorf("%d hosts, and the groups %v", len(hosts), groups)
	}
	if got := c.run("ansible -i inventory.yml label_yes_no -c local -m debug -a var=reeve_name"); strings.Count(got,
		"| SUCCESS") != len(wanted) {
		t.Errorf("not every host ran:\n%s", got)
	}
	if got := c.run("ansible -i inventory.yml localhost -m debug -a var=reeve_id"); !strings.Contains(got, "NOT DEFINED") {
		t.Errorf("an instance has taken the place of the control node:\n%s", got)
	}
}

func TestThePagesPlayTrustsHostKeys(t *testing.T) {
	t.Parallel()
	public, _, err := ed25519.GenerateKey(nil)
	must(t, err)
	parsed, err := ssh.NewPublicKey(public)
	must(t, err)
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(parsed)))
	c := listing(t,
		wire.Instance{Name: "web", Tenant: "blue", Status: "Ready", LastSeenAddress: "::1", SSHHostKeys: []string{key}},
		wire.Instance{Name: "adopted", Tenant: "blue", Status: "Ready"})
	c.write("trust.yml", example(t, "yaml"))
	c.run(`ansible-playbook -i inventory.yml -c local -e known_hosts_file="$1" trust.yml`,
		filepath.Join(c.folder, "known_hosts"))
	if got := c.run("cat known_hosts"); strings.TrimSpace(got) != "::1 "+key {
		t.Errorf("known_hosts has %q", got)
	}
}
