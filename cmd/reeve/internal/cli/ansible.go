package cli

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/reeve/api/wire"
)

const formatAnsible = "ansible"

// ansibleGroup is a group in Ansible's YAML inventory. The group all has the hosts' variables.
type ansibleGroup struct {
	Hosts    map[ansibleText]ansibleHost `yaml:"hosts"`
	Children map[string]ansibleGroup     `yaml:"children,omitempty"`
}

type ansibleHost struct {
	// Variables is nil in every group but all.
	Variables *ansibleVariables `yaml:",inline"`
}

type ansibleVariables struct {
	Address     ansibleText                 `yaml:"ansible_host,omitempty"`
	ID          ansibleText                 `yaml:"reeve_id"`
	Name        ansibleText                 `yaml:"reeve_name"`
	Tenant      ansibleText                 `yaml:"reeve_tenant"`
	Host        ansibleText                 `yaml:"reeve_host"`
	Pool        ansibleText                 `yaml:"reeve_pool"`
	Status      ansibleText                 `yaml:"reeve_status"`
	Image       ansibleText                 `yaml:"reeve_image"`
	Labels      map[ansibleText]ansibleText `yaml:"reeve_labels"`
	MACs        []ansibleText               `yaml:"reeve_macs"`
	SSHHostKeys []ansibleText               `yaml:"reeve_ssh_host_keys"`
}

// ansibleText stays text, where YAML would read a number or a boolean, and where Ansible would run Jinja.
type ansibleText string

// inertText cannot be a part of a Jinja delimiter, even when a playbook joins it to more of its kind.
var inertText = regexp.MustCompile(`^[\pL\pN _.,:/@+=-]*$`)

func (t ansibleText) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: plain(string(t))}
	// Only where it is needed, because other programs that read the inventory do not know the tag.
	if !inertText.MatchString(node.Value) {
		node.Tag = "!unsafe"
	}
	return node, nil
}

func ansibleTexts(texts []string) (converted []ansibleText) {
	for _, text := range texts {
		converted = append(converted, ansibleText(text))
	}
	return converted
}

func ansibleVariablesOf(i *wire.Instance) *ansibleVariables {
	labels := map[ansibleText]ansibleText{}
	for key, value := range i.Labels {
		labels[ansibleText(key)] = ansibleText(value)
	}
	return &ansibleVariables{
		Address: ansibleText(i.LastSeenAddress), ID: ansibleText(i.ID), Name: ansibleText(i.Name),
		Tenant: ansibleText(i.Tenant), Host: ansibleText(i.Host), Pool: ansibleText(i.Pool), Status: ansibleText(i.Status),
		Image: ansibleText(i.Image), Labels: labels, MACs: ansibleTexts(i.MACs), SSHHostKeys: ansibleTexts(i.SSHHostKeys),
	}
}

func ansibleInventory(instances []wire.Instance, homeTenant string) ansibleGroup {
	all := ansibleGroup{Hosts: map[ansibleText]ansibleHost{}, Children: map[string]ansibleGroup{}}
	for i := range instances {
		name := ansibleText(ansibleHostName(&instances[i], homeTenant))
		all.Hosts[name] = ansibleHost{Variables: ansibleVariablesOf(&instances[i])}
		for _, group := range ansibleGroups(&instances[i]) {
			if _, exists := all.Children[group]; !exists {
				all.Children[group] = ansibleGroup{Hosts: map[ansibleText]ansibleHost{}}
			}
			all.Children[group].Hosts[name] = ansibleHost{}
		}
	}
	return all
}

// printInventory prints one for an empty list too, so that the file which it replaces keeps no host that has gone.
func (s *session) printInventory(instances wire.List[wire.Instance]) error {
	home, err := s.homeTenant()
	if err != nil {
		return err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]ansibleGroup{"all": ansibleInventory(instances.Items, home)}); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	s.out.write(text.String())
	if instances.Next != "" {
		s.log.say("There are more; leave out --limit for the whole inventory.")
	}
	return nil
}
