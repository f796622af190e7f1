package cli

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"example.com/reeve/api/wire"
)

// A name in an inventory follows from its own instance or label alone. So nothing else in a list, such as another
// tenant's instance, can change or take it.

// noAddressGroup has the hosts without ansible_host.
const noAddressGroup = "no_address"

// reservedHostName matches what is or could be a group, and the names by which Ansible knows its own machine.
var reservedHostName = regexp.MustCompile(
	`^(all|ungrouped|` + noAddressGroup + `|(label|status|tenant)_.*|localhost|127\.0\.0\.1)$`)

// ansibleHostName joins a tenant and a name with a character that neither can have, and that means nothing to ssh, in
// a file's name or in Ansible's patterns.
func ansibleHostName(i *wire.Instance, homeTenant string) string {
	return when(i.Tenant != homeTenant || reservedHostName.MatchString(i.Name), i.Tenant+"+") + i.Name
}

func ansibleGroups(i *wire.Instance) []string {
	groups := []string{groupName("tenant", "", i.Tenant), groupName("status", "", strings.ToLower(string(i.Status)))}
	for key, value := range i.Labels {
		groups = append(groups, groupName("label", key, value))
	}
	if i.LastSeenAddress == "" {
		groups = append(groups, noAddressGroup)
	}
	return groups
}

var (
	notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)
	dashedWords     = regexp.MustCompile(`^([A-Za-z0-9]+(-[A-Za-z0-9]+)*)?$`)
)

// groupName has only letters, digits and underscores, as Ansible wants. Where those do not show what the key and the
// value were, a digest follows, so that different labels never share a group.
func groupName(kind, key, value string) string {
	name := strings.TrimSuffix(notAlphanumeric.ReplaceAllString(kind+"_"+key+"_"+value, "_"), "_")
	if !notAlphanumeric.MatchString(key) && dashedWords.MatchString(value) {
		return name
	}
	digest := sha256.Sum256([]byte(join("=", key, value)))
	return fmt.Sprintf("%s__%x", name, digest[:4])
}
