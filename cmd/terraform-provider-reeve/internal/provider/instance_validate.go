package provider

import (
	"errors"
	"fmt"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/cloudinit"
)

// attributeNames turns the API's names for an instance's fields into the configuration's.
var attributeNames = strings.NewReplacer(
	"ipxeScript", "ipxe_script", "alwaysBootWithCustomIpxe", "always_boot_with_custom_ipxe", "sshKeys", "ssh_keys",
	"rootDisk.minGiB", "root_disk_min_gib", "rootDisk.", "root_disk_", "rootDisk", "root_disk_*",
)

// validate refuses in the plan what Reeve would refuse only after a replacement has destroyed the old instance.
func (instances) validate(config instance, known func(names ...string) bool) error {
	if _, reserved := config.Labels[markerLabel]; reserved {
		return errors.New("labels: " + markerLabel + " is the provider's own")
	}
	switch {
	case len(config.Labels) >= spec.MaxLabels:
		return fmt.Errorf("labels: has %d entries, and the limit is %d", len(config.Labels), spec.MaxLabels-1)
	case len(config.Requires) > spec.MaxRequirements:
		return fmt.Errorf("requires: has %d entries, and the limit is %d", len(config.Requires), spec.MaxRequirements)
	case config.Host != "" && len(config.selector()) > 0:
		return errors.New("host names one host, so it does not go with a selector")
	case config.Image == "" && config.ImageChecksum != "" && known("image"):
		return errors.New("image_checksum goes only with an image")
	}
	if refusal := spec.Labels(config.Labels).Check("labels"); refusal != nil {
		return refusal
	}
	if refusal := spec.Labels(config.selector()).Check("selector"); refusal != nil {
		return refusal
	}
	// Terraform validates again once it knows more.
	if known("image", "ipxe_script") {
		if _, refusal := config.spec().Check(); refusal != nil {
			return errors.New(attributeNames.Replace(refusal.Error()))
		}
	}
	phonesHome := config.Completion == "phone-home" || config.Completion == "" && known("completion") && config.Image != ""
	return cloudinit.Check(config.UserData, config.NetworkConfig, phonesHome)
}

// spec has what Reeve's own checks look at. Of the image and the keys that is only that they are there.
func (m instance) spec() lifecycle.InstanceSpec {
	asked := lifecycle.InstanceSpec{
		Script: lifecycle.Script(m.IPXEScript), AlwaysPXE: m.AlwaysBootWithCustomIPXE,
		Completion: lifecycle.Completion(m.Completion), SSHKeys: make([]lifecycle.SSHKey, len(m.SSHKeys)),
		RootDisk: lifecycle.RootDiskHints{Serial: m.Serial, WWN: m.WWN, Model: m.Model, MinGiB: m.MinGiB},
	}
	if m.Rotational != nil {
		asked.RootDisk.Rotational = spec.Some(*m.Rotational)
	}
	if m.Image != "" {
		asked.Image = &lifecycle.Image{Name: m.Image}
	}
	return asked
}
