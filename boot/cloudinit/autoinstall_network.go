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

const (
	// networkSectionDepth is that of autoinstall.network.
	networkSectionDepth = 2
	// networkAnchorPrefix is needed because Python's YAML parser refuses an anchor name that is used twice.
	networkAnchorPrefix = "reeve-"
)

// installerNetwork is the config to hand to the installer, or nil.
func installerNetwork(networkConfig string, b *budget) *yaml.Node {
	// An invalid config can only have been stored by an earlier release. It leaves the user data unchanged.
	network, _ := parseNetworkConfig(networkConfig, b)
	// A config with no key but its version would leave the installer without a network.
	if network == nil || isDisabled(network) || len(networkSection(network).Content) <= 2 {
		return nil
	}
	return network
}

// fitsNetworkSection says whether autoinstall.network, which configures both the installer and the installed OS,
// can be used. It takes only version 2, and needs a plain cloud-config in which the tenant has left it free.
func fitsNetworkSection(root, network *yaml.Node) bool {
	version, autoinstall := lookup(withoutNetworkKey(network), "version"), entry(root, "autoinstall")
	return version != nil && version.Value == "2" &&
		autoinstall != nil && autoinstall.Kind == yaml.MappingNode &&
		entry(autoinstall, "network") == nil && entry(autoinstall, "<<") == nil &&
		depthOf(root) <= maxRewrittenDepth
}

func addNetworkSection(root, network *yaml.Node) {
	network = withoutNetworkKey(network)
	// The installer needs the version as a number.
	version := entry(network, "version")
	*version = yaml.Node{Kind: yaml.ScalarNode, Value: "2", Anchor: version.Anchor}
	walk(network, func(node *yaml.Node) {
		switch {
		case node.Kind == yaml.AliasNode:
			node.Value = networkAnchorPrefix + node.Value
		case node.Anchor != "":
			node.Anchor = networkAnchorPrefix + node.Anchor
		}
	})
	autoinstall := entry(root, "autoinstall")
	autoinstall.Content = append(autoinstall.Content, plain("network"), network)
}

// withoutNetworkKey keeps a key that has others beside it, or an anchor, since aliases may lead there.
func withoutNetworkKey(root *yaml.Node) *yaml.Node {
	if len(root.Content) == 2 && root.Anchor == "" && root.Content[0].Anchor == "" {
		return networkSection(root)
	}
	return root
}

// withNetworkCommand adds a part with a late command, which leaves the network config to cloud-init in
// the installed OS. It goes before the tenant's commands, since one of those tells Reeve that the install is done.
func withNetworkCommand(user document, network *yaml.Node) (document, error) {
	if entry(network, "network") == nil {
		network = mapping(plain("network"), network)
	}
	file, err := cloudConfig(network)
	if err != nil {
		return document{}, err
	}
	command := sequence(plain("sh"), plain("-c"), quoted(installNetwork), plain("sh"), quoted(file))
	part, err := cloudConfig(mapping(
		plain("merge_how"), quoted("dict(no_replace,recurse_list)+list(prepend)"),
		plain("autoinstall"), mapping(plain("late-commands"), sequence(command)),
	))
	start, end := messageWithPart(user, "reeve-network", typeCloudConfig)
	return start.between("", part+end), err
}
