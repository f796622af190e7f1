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

func parseNetworkConfig(text string) (*yaml.Node, error) {
	root, err := parseMapping(withoutBOM(text))
	if root != nil && depthOf(root) > maxRewrittenDepth {
		return nil, fmt.Errorf("is nested more than %d deep, which no network config needs; check its brackets",
			maxRewrittenDepth)
	}
	return root, err
}

func depthOf(node *yaml.Node) (deepest int) {
	for _, child := range node.Content {
		deepest = max(deepest, depthOf(child)+1)
	}
	return deepest
}

func checkNetworkConfig(text string) error {
	root, err := parseNetworkConfig(text)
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
