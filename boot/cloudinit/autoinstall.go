package cloudinit

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// addToAutoinstall puts phone-home under autoinstall.user-data, which only the
// installed OS reads. Anywhere else Ubuntu's installer would make the call
// itself, before there is an OS.
func addToAutoinstall(userData, url string) (string, error) {
	if sniff(userData, "") != typeCloudConfig {
		return "", errors.New("has an autoinstall section inside a template, archive or MIME message, where phone-home " +
			"cannot be added for the installed OS; send it as one plain #cloud-config, or choose another completion")
	}
	root, err := parseMapping(userData)
	if err != nil {
		return "", err
	}
	autoinstall, err := editable(root, "autoinstall", yaml.MappingNode)
	if err != nil {
		return "", err
	}
	installed, err := editable(autoinstall, "user-data", yaml.MappingNode)
	if err != nil {
		return "", err
	}
	var found findings
	found.readConfig(installed)
	switch {
	case !found.ownPhoneHome && found.runs("phone_home"):
		installed.Content = append(installed.Content, plain("phone_home"), phoneHomeModule(url))
	case found.runs("scripts_user"):
		commands, err := editable(installed, "runcmd", yaml.SequenceNode)
		if err != nil {
			return "", err
		}
		commands.Content = append(commands.Content, sequence(plain("sh"), plain("-c"), quoted(callCommands(url))))
	default:
		return "", errNoModule
	}
	walk(root, keepMeaning)
	return cloudConfig(root)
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

// keepMeaning removes what the YAML writer does not reproduce faithfully:
// comments, block scalars, and plain scalars inside flow collections.
func keepMeaning(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	node.Style &^= yaml.FlowStyle
	if node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		node.Style = node.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
}
