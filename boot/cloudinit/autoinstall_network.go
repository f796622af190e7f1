package cloudinit

import "go.yaml.in/yaml/v3"

// Under Ubuntu's installer, the seed's network-config is not enough. The `ip=dhcp` that fetches the ISO
// outranks it, older cloud-init does not fetch it, and the installed OS never reads the seed.

// installNetwork replaces the files that the installer's releases write for the network, and that shut
// cloud-init out of it.
const installNetwork = `set -e
cd "${TARGET_MOUNT_POINT:-/target}/etc"
rm -f netplan/00-installer-config*.yaml cloud/cloud.cfg.d/90-installer-network.cfg
rm -f cloud/cloud.cfg.d/*subiquity-disable-cloudinit-networking.cfg
umask 077
printf %s "$1" >cloud/cloud.cfg.d/90-reeve-network.cfg
`

// withNetwork hands the network config to Ubuntu's installer, if the user data is for that.
func withNetwork(userData, networkConfig string) (string, error) {
	// An invalid config can only have been stored by an earlier release. It leaves the user data unchanged.
	network, _ := parseNetworkConfig(networkConfig)
	// A config with no key but its version would leave the installer without a network.
	if network == nil || isDisabled(network) || len(networkSection(network).Content) <= 2 {
		return userData, nil
	}
	// User data that cannot be read has no section to add to.
	if found, _ := analyzeUserData(userData); !found.autoinstall {
		return userData, nil
	}
	if edited, ok := withNetworkSection(userData, network); ok {
		return edited, nil
	}
	return withNetworkCommand(userData, network)
}

// withNetworkSection fills autoinstall.network, which configures both the installer and the installed OS.
// That takes only version 2, and needs a plain cloud-config in which the tenant has left it free.
func withNetworkSection(userData string, network *yaml.Node) (edited string, ok bool) {
	if len(network.Content) == 2 {
		network = networkSection(network)
	}
	if version := lookup(network, "version"); version == nil || version.Value != "2" ||
		sniff(userData, "") != typeCloudConfig {
		return "", false
	}
	root, _ := parseMapping(userData)
	if root == nil || depthOf(root) > maxRewrittenDepth {
		return "", false
	}
	autoinstall := entry(root, "autoinstall")
	if autoinstall == nil || autoinstall.Kind != yaml.MappingNode || entry(autoinstall, "network") != nil ||
		entry(autoinstall, "<<") != nil {
		return "", false
	}
	// The installer needs the version as a number, and Python's YAML parser refuses an anchor name that is used twice.
	*entry(network, "version") = *plain("2")
	walk(network, func(node *yaml.Node) {
		switch {
		case node.Kind == yaml.AliasNode:
			node.Value = "reeve-" + node.Value
		case node.Anchor != "":
			node.Anchor = "reeve-" + node.Anchor
		}
	})
	autoinstall.Content = append(autoinstall.Content, plain("network"), network)
	walk(root, keepMeaning)
	edited, err := cloudConfig(root)
	return edited, err == nil
}

// withNetworkCommand adds a part with a late command, which leaves the network config to cloud-init in
// the installed OS. It goes before the tenant's commands, since one of those tells Reeve that the install is done.
func withNetworkCommand(userData string, network *yaml.Node) (string, error) {
	if entry(network, "network") == nil {
		network = mapping(plain("network"), network)
	}
	walk(network, keepMeaning)
	file, err := cloudConfig(network)
	if err != nil {
		return "", err
	}
	command := sequence(plain("sh"), plain("-c"), quoted(installNetwork), plain("sh"), quoted(file))
	part, err := cloudConfig(mapping(
		plain("merge_how"), quoted("dict(no_replace,recurse_list)+list(prepend)"),
		plain("autoinstall"), mapping(plain("late-commands"), sequence(command)),
	))
	return withPart(userData, "reeve-network", typeCloudConfig, part), err
}
