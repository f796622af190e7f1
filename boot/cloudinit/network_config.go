package cloudinit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// sexagesimalMAC matches the MAC addresses that YAML 1.1 reads as a number in base 60.
var sexagesimalMAC = regexp.MustCompile(`^[1-9][0-9](:[0-5][0-9]){5}$`)

// maxRewrittenDepth bounds the YAML that is written into other YAML, where each level indents every line below it.
const maxRewrittenDepth = 16

var errNetworkTooDeep = pastLimit("is nested more than %d deep, which no network config needs; check its brackets",
	maxRewrittenDepth)

// parseNetworkConfig also charges for writing the config into user data, which a later change may call for.
func parseNetworkConfig(text string, b *budget) (*yaml.Node, error) {
	root, err := parseMapping(text, &b.networkValues)
	switch {
	case errors.Is(err, errYAMLTooDeep), root != nil && depthOf(root) > maxRewrittenDepth:
		return nil, errNetworkTooDeep
	case root == nil:
		return nil, err
	}
	if err := b.networkRewritten.spend(writtenSize(root, networkSectionDepth)); err != nil {
		return nil, err
	}
	return root, nil
}

func checkNetworkConfig(text string, b *budget) error {
	root, err := parseNetworkConfig(text, b)
	if root == nil {
		return err
	}
	walk(root, func(node *yaml.Node) {
		if err == nil && node.Style == 0 && sexagesimalMAC.MatchString(node.Value) {
			err = fmt.Errorf("has a MAC address on line %d that cloud-init would read as a number; put it in quotes", node.Line)
		}
	})
	if err != nil {
		return err
	}
	if isDisabled(root) {
		return nil
	}
	if version := lookup(networkSection(root), "version"); version == nil || version.Value != "1" && version.Value != "2" {
		return errors.New("names no format that cloud-init knows; add `version: 1` or `version: 2`")
	}
	return nil
}

// networkSection is the config itself, which may stand under a `network` key.
func networkSection(root *yaml.Node) *yaml.Node { return cmp.Or(lookup(root, "network"), root) }

func isDisabled(root *yaml.Node) bool {
	config := lookup(networkSection(root), "config")
	return config != nil && config.Value == "disabled"
}
