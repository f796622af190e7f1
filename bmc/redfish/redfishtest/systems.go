package redfishtest

// System is a machine in a published tree, and what is true of it.
type System struct {
	Tree, ID string
	// NeedsID says that the tree has other hosts too.
	NeedsID bool
	Serial  string
	// MAC is one that the tree reports; empty when it reports none.
	MAC            string
	NoBootOverride bool
	// NoDiskOverride and NoWarmRestart are the other things that it lacks.
	NoDiskOverride, NoWarmRestart bool
	// Component is a name for a piece of its firmware, and Version what runs there.
	Component, Version string
}

// Systems lists every machine of every tree.
var Systems = []System{
	{Tree: "dmtf-rackmount1", ID: "437XR1138R2", Serial: "437XR1138R2", MAC: "12:44:6a:3b:88:90", Component: "BIOS",
		Version: "P79 v1.45"},
	{Tree: "dell-idrac9-r750", ID: "System.Embedded.1", Serial: "MXFC40025U031S", MAC: "c8:4b:d6:7b:ab:92",
		Component: "BIOS.Setup.1-1", Version: "1.13.2"},
	{Tree: "hpe-ilo5-dl385", ID: "1", Serial: "MXQ302099S", MAC: "50:7c:6f:11:f2:a6", Component: "2",
		Version: "A42 v2.60 (08/11/2022)"},
	{Tree: "supermicro-sys821ge", ID: "1", Serial: "S889914X3710910", MAC: "7c:c2:55:79:3f:8e", Component: "BMC",
		Version: "11.01.01"},
	{Tree: "nvidia-bluefield3", ID: "Bluefield", Serial: "MT2423600ANG", MAC: "5c:25:73:08:f3:76", NoDiskOverride: true,
		Component: "DPU_NIC", Version: "32.43.1008"},
	{Tree: "nvidia-gb200", ID: "System_0", Component: "NIC_0", Version: "32.41.1300"},
	{Tree: "cray-ex425", ID: "Node0", NeedsID: true, Serial: "HA19340017", MAC: "00:40:a6:83:52:5f",
		NoBootOverride: true, NoDiskOverride: true, NoWarmRestart: true, Component: "Node0.BIOS",
		Version: "ex425.bios-1.6.3"},
	{Tree: "cray-ex425", ID: "Node1", NeedsID: true, Serial: "HA19340017", MAC: "00:40:a6:83:52:60",
		NoBootOverride: true, NoDiskOverride: true, NoWarmRestart: true, Component: "Node1.BIOS",
		Version: "ex425.bios-1.6.3"},
	{Tree: "openbmc-stock", ID: "system", Component: "BMC image", Version: "2.15.0-dev-686-g100c36de90"},
}
