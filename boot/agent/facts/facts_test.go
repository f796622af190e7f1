package facts

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

const names = `# 10de  A comment
10de  NVIDIA Corporation
	2330  GH100[H100 SXM5 80GB]
		10de 2335  A board
15b3  Mellanox Technologies
	1021  MT2910 Family [ConnectX-7]
	2335  Not NVIDIA's
1da3  Habana Labs Ltd.
	1020  Gaudi2
C 03  Display controller
	02  3D controller
`

func want[Part any](t *testing.T, got, want Part) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%#v\nwant\n%#v", got, want)
	}
}

func bare() protocol.Facts {
	return protocol.Facts{
		CPUs: 1, Cores: 1, Arch: protocol.AMD64, MemoryMiB: 1024, GPUs: []protocol.GPU{}, Disks: []protocol.DiskFacts{},
		NICs: []protocol.NIC{}, Firmware: []protocol.Component{},
	}
}

func TestAMachineWithoutDevicesHasNone(t *testing.T) { want(t, newMachine(t).Read(), bare()) }

func TestCoresAreCountedWithoutTheirThreads(t *testing.T) {
	m := newMachine(t)
	for thread := range 12 {
		m.thread(thread, thread%6/3, fmt.Sprintf("%d,%d", thread%6, thread%6+6))
	}
	m.write(cpus, files{"kernel_max": "8191\n", "offline": "12-63\n", "cpufreq/boost": "1"})
	m.write("proc", files{"cpuinfo": "model\t\t: 143\nmodel name\t: Intel(R)  Xeon(R) 8480+\nmicrocode\t: 0x2b\n"})
	got := m.Read()
	want(t, fmt.Sprint(got.CPUs, got.Cores, got.CPUModel), "2 6Intel(R) Xeon(R) 8480+")
	want(t, got.Firmware, []protocol.Component{{ID: "microcode", Version: "0x2b"}})

	m.write(cpus, files{"smt/control": "off\n", "cpu11/online": "0\n"})
	m.remove(cpus + "/cpu11/topology")
	want(t, m.Read().Cores, 6)
}

func TestAnArmProcessorIsNamedBySMBIOS(t *testing.T) {
	m := newMachine(t)
	m.write("proc", files{"cpuinfo": "processor\t: 0\nCPU part\t: 0xd4f\n"})
	m.write(tables, files{"DMI": table(4, 0x30, map[int]byte{0x10: 1}, "An empty socket") +
		table(4, 0x30, map[int]byte{0x10: 1, 0x18: 0x41}, "Grace A02 ")})
	want(t, m.Read().CPUModel, "Grace A02")
}

func TestMemoryIsThatOfTheModules(t *testing.T) {
	m := newMachine(t)
	m.write("sys/devices/system/memory", files{
		"block_size_bytes": "8000000\n", "memory0/online": "1", "memory32/online": "1",
	})
	flashArray := table(16, 0x17, map[int]byte{2: 9, 5: 5}, "")
	optane, flashChip := module(128<<10, map[int]byte{0x28: 7}), module(32, map[int]byte{4: 9})
	m.write(tables, files{"DMI": table(16, 0x17, map[int]byte{5: 3}, "") + module(64<<10, nil) + module(0, nil) +
		module(16<<10, nil) + optane + flashArray + flashChip + table(127, 4, nil, "") + "left over"})
	want(t, m.Read().MemoryMiB, 80<<10)

	m.write(tables, files{"DMI": module(0, nil)})
	want(t, m.Read().MemoryMiB, 256)
	m.remove(tables)
	want(t, m.Read().MemoryMiB, 256)
}

func TestOnlyGPUsAndAcceleratorsAreListed(t *testing.T) {
	m := newMachine(t)
	m.write("", files{NamesFile: names})
	first := m.pci("18:00.0", "0302", "10de:2330")
	m.link(m.pci("18:00.4", "0302", "10de:2330")+"/physfn", first)
	for _, device := range [][3]string{
		{"2a:00.0", "0300", "10de:2335"}, {"2a:00.1", "0403", "10de:22ba"}, {"3a:00.0", "0380", "1002:740f"},
		{"4a:00.0", "1200", "1da3:1020"}, {"5a:00.0", "1200", "10ee:5004"}, {"5a:00.1", "1200", "10ee:5005"},
		{"6a:00.0", "0380", "8086:0bd5"},
		// An NVSwitch, BMCs, hypervisors, a processor's own, and QuickAssist.
		{"05:00.0", "0680", "10de:22a3"}, {"03:00.0", "0300", "1a03:2000"}, {"04:00.0", "0300", "102b:0536"},
		{"01:03.0", "0300", "1002:515e"}, {"00:01.0", "0300", "1234:1111"}, {"00:0f.0", "0300", "15ad:0405"},
		{"00:02.0", "0300", "8086:4692"}, {"6b:00.0", "0b40", "8086:4940"},
	} {
		m.pci(device[0], device[1], device[2])
	}
	want(t, m.Read().GPUs, []protocol.GPU{
		{ID: "0000:18:00.0", Vendor: "NVIDIA", Model: "H100 SXM5 80GB"},
		{ID: "0000:2a:00.0", Vendor: "NVIDIA", Model: "10de:2335"},
		{ID: "0000:3a:00.0", Vendor: "AMD", Model: "1002:740f"},
		{ID: "0000:4a:00.0", Vendor: "Habana Labs Ltd.", Model: "Gaudi2"},
		{ID: "0000:5a:00.0", Model: "10ee:5004"},
		{ID: "0000:6a:00.0", Vendor: "Intel", Model: "8086:0bd5"},
	})
}

func TestEachFixedDriveIsListedOnce(t *testing.T) {
	m := newMachine(t)
	m.write("sys/class/dmi/id", files{"bios_vendor": "Dell Inc.\n", "bios_version": "2.1.5\n"})
	sata := m.pci("00:17.0", "0106", "8086:a182")
	m.link(sata+"/driver", "sys/bus/pci/drivers/ahci")
	identify := strings.Repeat("\x00", 56+46) + "NS40A1  " + fmt.Sprintf("%-458s", "TS02")
	m.disk("sda", sata+"/ata1/host0/target0:0:0/0:0:0:0", 4*gib, files{
		"queue/rotational": "1", "device/vendor": "ATA", "device/rev": "041A",
		"device/vpd_pg89": "\x00\x89\x02\x38" + identify,
	})
	drive := m.pci("3b:00.0", "0108", "144d:a80a") + "/nvme/nvme0"
	m.write(drive, files{"serial": "S64", "model": "PM9A3", "firmware_rev": "GDC5"})
	m.disk("nvme0n1", drive, gib, files{"nsid": "1", "wwid": "eui.a1b1"})
	m.disk("nvme0n2", drive, 2*gib, files{"nsid": "2", "wwid": "eui.a1b2"})
	m.disk("nvme1n1", pciRoot+"0000:3c:00.0/nvme/nvme1", gib, files{"nsid": "1", "wwid": "eui.c1d1"})
	m.disk("vda", pciRoot+"0000:40:00.0/virtio0", gib, files{"queue/rotational": "1"})
	m.write(pciRoot+"0000:00:14.0/usb1/1-1", files{"idVendor": "0781"})
	m.disk("sdb", pciRoot+"0000:00:14.0/usb1/1-1/1-1:1.0/host1/target1:0:0/1:0:0:0", gib, nil)
	got := m.Read()
	want(t, got.Disks, []protocol.DiskFacts{
		{Name: "sda", Model: "ST20", Bytes: 4 * gib, Media: protocol.HDD},
		{Name: "nvme0n1", Model: "PM9A3", Serial: "S64", Bytes: 3 * gib, Media: protocol.SSD},
		{Name: "nvme1n1", WWN: "c1d1", Bytes: gib, Media: protocol.SSD},
		{Name: "vda", Bytes: gib},
	})
	want(t, got.Firmware, []protocol.Component{
		{ID: "BIOS", Name: "Dell Inc.", Version: "2.1.5"}, {ID: "sda", Name: "ST20", Version: "SN041A"},
		{ID: "nvme0n1", Name: "PM9A3", Version: "GDC5"},
	})
}

func TestOnlyPhysicalPortsAreListed(t *testing.T) {
	m := newMachine(t)
	m.write("", files{NamesFile: names})
	card := m.pci("41:00.0", "0200", "15b3:1021")
	m.port("eth0", card, "02:00:00:00:00:0a", "400000")
	m.pci("41:00.1", "0207", "15b3:1021")
	m.port("eth1", m.pci("00:03.0", "0200", "1af4:1000")+"/virtio0", "02:00:00:00:00:0b", "-1")
	virtual := m.pci("41:00.2", "0200", "15b3:101e")
	m.link(virtual+"/physfn", card)
	m.port("eth2", virtual, "02:00:00:00:00:0c", "400000")
	m.pci("51:00.0", "0200", "1425:6001")
	m.port("eth3", m.pci("51:00.4", "0200", "1425:6401"), "02:00:00:00:00:0d", "65535")
	m.pci("61:00.0", "0200", "8086:579c")
	bmc := pciRoot + "0000:00:14.0/usb1/1-2/1-2:1.0"
	m.link(bmc+"/driver", "sys/bus/usb/drivers/cdc_ether")
	m.port("usb0", bmc, "02:00:00:00:00:0e", "425")
	got := m.Read()
	want(t, got.NICs, []protocol.NIC{
		{Name: "eth0", MAC: "02:00:00:00:00:0a", Model: "ConnectX-7", SpeedMbps: 400000},
		{Name: "eth1", MAC: "02:00:00:00:00:0b", Model: "1af4:1000"},
		{Name: "eth3", MAC: "02:00:00:00:00:0d", Model: "1425:6401"},
		{Name: "0000:41:00.1", Model: "ConnectX-7"},
		{Name: "0000:61:00.0", Model: "8086:579c"},
	})
	want(t, got.Firmware, []protocol.Component{{ID: "eth0", Name: "ConnectX-7", Version: "28.39.1002 (MT_0000000838)"}})
}

func TestAPartThatCannotBeReadWholeIsUnknown(t *testing.T) {
	noProcessors := func(f *protocol.Facts) { f.CPUs, f.Cores = 0, 0 }
	noMemory := func(f *protocol.Facts) { f.MemoryMiB = 0 }
	noGPUs := func(f *protocol.Facts) { f.GPUs = nil }
	noDisks := func(f *protocol.Facts) { f.Disks = nil }
	blocks := files{"block_size_bytes": "8000000", "memory0/online": "1"}
	for cause, c := range map[string]struct {
		damage func(machine)
		lose   func(*protocol.Facts)
	}{
		"where cpu1 is": {func(m machine) { m.write(cpus, files{"cpu1/online": "0"}) }, noProcessors},
		"where cpu0 is": {func(m machine) { m.thread(0, -1, "0") }, noProcessors},
		"runs only 1":   {func(m machine) { m.write(cpus, files{"kernel_max": "0", "offline": "1-383"}) }, noProcessors},
		"no modules":    {func(m machine) { m.remove(tables) }, noMemory},
		"are damaged": {func(m machine) {
			m.write("sys/devices/system/memory", blocks)
			m.write(tables, files{"DMI": module(1024, nil) + module(1024, nil)[:20]})
		}, noMemory},
		"DIMM_A1": {func(m machine) {
			unsized := table(17, 0x28, map[int]byte{0x0c: 0xff, 0x0d: 0xff, 0x10: 1}, "DIMM_A1")
			m.write(tables, files{"DMI": module(1024, nil) + unsized})
		}, noMemory},
		"2a:00.0/class": {func(m machine) {
			m.pci("18:00.0", "0302", "10de:2330")
			m.remove(m.pci("2a:00.0", "0302", "10de:2330") + "/class")
		}, noGPUs},
		"the limit is 512": {func(m machine) {
			for i := range protocol.MaxParts + 1 {
				m.pci(fmt.Sprintf("%02x:%02x.0", 1+i/32, i%32), "0302", "10de:2330")
			}
		}, noGPUs},
		"listing the disks": {func(m machine) { m.remove("sys/block") }, noDisks},
		"has no driver":     {func(m machine) { m.pci("18:00.0", "0104", "1000:00a5") }, noDisks},
		"network ports":     {func(m machine) { m.remove("sys/class/net") }, func(f *protocol.Facts) { f.NICs = nil }},
	} {
		t.Run(cause, func(t *testing.T) {
			m, wanted := newMachine(t), bare()
			c.damage(m)
			c.lose(&wanted)
			got := m.Read()
			if len(got.Unread) != 1 || !strings.Contains(strings.ReplaceAll(got.Unread[0], m.Root, ""), cause) {
				t.Errorf("the reasons are %q", got.Unread)
			}
			got.Unread = nil
			want(t, got, wanted)
		})
	}
}

func FuzzSMBIOS(f *testing.F) {
	f.Add([]byte(table(16, 0x17, nil, "") + module(64<<10, nil) + table(4, 0x30, map[int]byte{0x10: 1, 0x18: 0x41}, "a")))
	f.Fuzz(func(t *testing.T, content []byte) {
		m := machine{System{Root: t.TempDir()}, t}
		m.write(tables, files{"DMI": string(content)})
		got := m.Read()
		if explained := strings.Contains(strings.Join(got.Unread, ""), "read the memory"); got.MemoryMiB < 0 ||
			explained != (got.MemoryMiB == 0) {
			t.Errorf("got %+v", got)
		}
	})
}
