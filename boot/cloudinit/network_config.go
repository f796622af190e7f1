package cloudinit

import (
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// sexagesimalMAC matches the MAC addresses that YAML 1.1 reads as a number in base 60.
var sexagesimalMAC = regexp.MustCompile(`^[1-9][0-9](:[0-5][0-9]){5}$`)

func checkNetworkConfig(text string) error {
	root, err := parseMapping(withoutBOM(text))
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
	if network := lookup(root, "network"); network != nil {
		root = network
	}
	if config := lookup(root, "config"); config != nil && config.Value == "disabled" {
		return nil
	}
	if version := lookup(root, "version"); version == nil || version.Value != "1" && version.Value != "2" {
		return errors.New("names no format that cloud-init knows; add `version: 1` or `version: 2`")
	}
	return nil
}
