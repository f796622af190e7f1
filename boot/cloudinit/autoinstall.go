package cloudinit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// forInstaller adds phone-home and the network config to user data for Ubuntu's installer.
// root is its tree if it is one plain cloud-config, and is changed.
func (s Seed) forInstaller(userData string, root *yaml.Node, b *budget) (document, error) {
	// The tree is written once for all attempts, with a word that no tenant can guess in the place of the call.
	placeholder := "reeve-" + rand.Text()
	var call func(url string) string
	if s.PhoneHome {
		var err error
		if call, err = addToAutoinstall(root, plain(placeholder)); err != nil {
			return document{}, err
		}
		if err := b.rewritten.spend(writtenSize(root, 0)); err != nil {
			return document{}, err
		}
	}
	network := installerNetwork(s.NetworkConfig, b)
	inSection := network != nil && fitsNetworkSection(root, network) &&
		(s.PhoneHome || b.rewritten.spend(writtenSize(root, 0)) == nil)
	if inSection {
		addNetworkSection(root, network)
	}
	user := document{before: userData}
	if s.PhoneHome || inSection {
		text, err := cloudConfig(root)
		if err != nil {
			return document{}, err
		}
		before, after, _ := strings.Cut(text, placeholder)
		user = document{before: before, call: call, after: after}
	}
	if network != nil && !inSection {
		return withNetworkCommand(user, network)
	}
	return user, nil
}

// addToAutoinstall puts phone-home under autoinstall.user-data, which only the
// installed OS reads. Anywhere else Ubuntu's installer would make the call
// itself, before there is an OS. call writes the YAML that replaces the placeholder.
func addToAutoinstall(root, placeholder *yaml.Node) (call func(url string) string, err error) {
	if root == nil {
		return nil, errors.New("has an autoinstall section inside a template, archive or MIME message, where phone-home " +
			"cannot be added for the installed OS; send it as one plain #cloud-config, or choose another completion")
	}
	autoinstall, err := editable(root, "autoinstall", yaml.MappingNode)
	if err != nil {
		return nil, err
	}
	installed, err := editable(autoinstall, "user-data", yaml.MappingNode)
	if err != nil {
		return nil, err
	}
	var found findings
	found.readConfig(installed)
	// Go's escapes are among those of YAML's double quotes.
	switch {
	case !found.ownPhoneHome && found.runs(modulePhoneHome):
		installed.Content = append(installed.Content, plain("phone_home"), phoneHomeModule(placeholder))
		return strconv.Quote, nil
	case found.runs(moduleUserScripts):
		commands, err := editable(installed, "runcmd", yaml.SequenceNode)
		if err != nil {
			return nil, err
		}
		commands.Content = append(commands.Content, sequence(plain("sh"), plain("-c"), placeholder))
		return func(url string) string { return strconv.Quote(callCommands(url)) }, nil
	}
	return nil, errNoModule
}

// editable returns the collection under key, made if it is missing. It refuses
// one that is shared through an anchor, where an edit would show in two places.
func editable(parent *yaml.Node, key string, kind yaml.Kind) (*yaml.Node, error) {
	node := entry(parent, key)
	if node == nil && entry(parent, "<<") == nil {
		node = &yaml.Node{Kind: kind}
		parent.Content = append(parent.Content, plain(key), node)
	}
	if node != nil && node.Kind == yaml.ScalarNode && node.Anchor == "" && isNull(node) {
		*node = yaml.Node{Kind: kind}
	}
	if node == nil || node.Kind != kind || node.Anchor != "" {
		shape := "mapping"
		if kind == yaml.SequenceNode {
			shape = "list"
		}
		return nil,
			fmt.Errorf("leaves no place for phone-home under `%s`; write that key as a plain %s, without anchors or merge keys",
				key, shape)
	}
	return node, nil
}
