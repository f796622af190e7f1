package disk

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

const (
	gib = int64(1) << 30

	sata  = "pci0000:00/0000:00:17.0/ata3/host2/target2:0:0/2:0:0:0"
	sata2 = "pci0000:00/0000:00:17.0/ata4/host3/target3:0:0/3:0:0:0"
	raid  = "pci0000:17/0000:17:02.0/0000:18:00.0/host0/target0:2:1/0:2:1:0"
	raid2 = "pci0000:17/0000:17:02.0/0000:18:00.0/host0/target0:2:2/0:2:2:0"
	usb   = "pci0000:00/0000:00:14.0/usb2/2-1/2-1.4"
	stick = usb + "/2-1.4:1.0/host9/target9:0:0/9:0:0:0"
)

type files map[string]string

// machine is a made-up sysfs, with plain files for its disks.
type machine struct {
	System
	t *testing.T
}

func newMachine(t *testing.T) machine {
	m := machine{System{Sys: t.TempDir(), Dev: t.TempDir()}, t}
	m.must(os.Mkdir(filepath.Join(m.Sys, "block"), 0o755))
	return m
}

func (m machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) write(folder string, content files) {
	for name, text := range content {
		path := filepath.Join(m.Sys, folder, name)
		m.must(os.MkdirAll(filepath.Dir(path), 0o755))
		m.must(os.WriteFile(path, []byte(text+"\n"), 0o644))
	}
}

// add takes the block device's attributes, of which those that begin with "device/" are its parent's.
func (m machine) add(name, parent string, bytes int64, attributes files) {
	block := filepath.Join("devices", parent, "block", name)
	m.write(block, files{"size": fmt.Sprint(bytes / 512), "queue/logical_block_size": "512", "ro": "0"})
	m.must(os.Symlink("../..", filepath.Join(m.Sys, block, "device")))
	m.must(os.Symlink("../"+block, filepath.Join(m.Sys, "block", name)))
	m.write(block, attributes)
	m.must(os.WriteFile(filepath.Join(m.Dev, name), nil, 0o644))
	m.must(os.Truncate(filepath.Join(m.Dev, name), min(bytes, 8<<20)))
}

func (m machine) list() []protocol.Disk {
	disks, err := m.List()
	m.must(err)
	return disks
}

func (m machine) expect(want ...protocol.Disk) {
	m.t.Helper()
	for i := range want {
		if want[i].SectorSize == 0 {
			want[i].SectorSize = 512
		}
	}
	if got := m.list(); !slices.Equal(got, want) {
		m.t.Errorf("the disks are\n%+v\nwant\n%+v", got, want)
	}
}

func page(code byte, body string) string {
	return string([]byte{0, code, byte(len(body) >> 8), byte(len(body))}) + body
}

// scsi names a port before the unit, as SAS drives may.
func scsi(vendor, model, serial, wwn string) files {
	name, _ := hex.DecodeString(wwn)
	designators := "\x61\x93\x00\x08\x50\x00\xc5\x00\x99\x99\x99\x01" + "\x02\x01\x00\x04text"
	if wwn != "" {
		designators += "\x01\x03\x00" + string(byte(len(name))) + string(name)
	}
	return files{
		"device/vendor": vendor, "device/model": model,
		"device/vpd_pg80": page(0x80, "  "+serial+"\x00"), "device/vpd_pg83": page(0x83, designators),
	}
}

func TestEachKindOfDiskIsListedWithItsIdentity(t *testing.T) {
	m := newMachine(t)
	m.add("vda", "pci0000:00/0000:00:05.0/virtio2", gib, files{"serial": "boot\x1b[2J\xff", "queue/rotational": "1"})
	m.add("sda", sata, 2*gib, scsi("ATA     ", "Samsung SSD 870 ", "S62", "5002538f4123abcd"))
	identify := strings.Repeat("\x00", 54) + fmt.Sprintf("%-458s", "aSsmnu gSS D78 0VE OT1 B")
	m.write("devices/"+sata, files{
		"vpd_pg89":                       page(0x89, strings.Repeat("\x00", 56)+identify),
		"../../../ata_port/ata3/port_no": "1",
	})
	// A hot-plug bay sets this.
	m.write("block/sda", files{"removable": "1"})
	m.add("sdb", raid, 3*gib, scsi("DELL", "Virtual Disk", "00a1", "6d0946606f1a2b0029aa"))
	m.add("sdc", stick, 4*gib, files{"device/model": "Ultra"})
	m.write("devices/"+usb, files{"idVendor": "0781", "serial": "4C53"})
	m.add("mmcblk0", "platform/soc/fe340000.mmc/mmc_host/mmc1/mmc1:0001", 5*gib,
		files{"device/type": "MMC", "device/serial": "0x1a2b", "device/name": "DG4064"})
	m.add("mmcblk1", "platform/soc/fe350000.mmc/mmc_host/mmc0/mmc0:aaaa", 6*gib, files{"device/type": "SD"})
	m.add("nvme3n1", "pci0000:3a/0000:3a:00.0/0000:3b:00.0/nvme/nvme3", 7*gib, files{
		"device/serial": "PHLJ  ", "device/model": "INTEL  P4510", "nsid": "1", "queue/logical_block_size": "4096",
		"wwid": "nvme.8086-50484c4a-494e54454c-00000001",
	})
	m.expect(
		protocol.Disk{Name: "mmcblk0", Path: "fe340000.mmc", Serial: "0x1a2b", Model: "DG4064", Bytes: 5 * gib},
		protocol.Disk{Name: "mmcblk1", Path: "fe350000.mmc", Bytes: 6 * gib, Removable: true},
		protocol.Disk{Name: "vda", Path: "pci-0000:00:05.0", Serial: "boot [2J", Bytes: gib, Rotational: true},
		protocol.Disk{Name: "sdc", Path: "pci-0000:00:14.0-usb-1.4:1.0-scsi-0:0:0", Serial: "4C53", Model: "Ultra",
			Bytes: 4 * gib, Removable: true},
		protocol.Disk{Name: "sda", Path: "pci-0000:00:17.0-ata-1-scsi-0:0:0", Serial: "S62", WWN: "5002538f4123abcd",
			Model: "Samsung SSD 870 EVO 1TB", Bytes: 2 * gib},
		protocol.Disk{Name: "sdb", Path: "pci-0000:18:00.0-scsi-2:1:0", Serial: "00a1", WWN: "6d0946606f1a2b0029aa",
			Model: "Virtual Disk", Bytes: 3 * gib},
		protocol.Disk{Name: "nvme3n1", Path: "pci-0000:3b:00.0-nvme-1", Serial: "PHLJ", Model: "INTEL P4510",
			Bytes: 7 * gib, SectorSize: 4096},
	)
}

func TestWhatIsNoDiskIsLeftOut(t *testing.T) {
	m := newMachine(t)
	for _, name := range []string{"loop0", "ram0", "zram0", "sr0", "fd0", "md127", "dm-0", "mmcblk0boot0"} {
		m.add(name, "platform/"+name, gib, nil)
	}
	m.add("sda", stick, 0, files{"device/model": "SD/MMC reader"})
	for i, names := range [][3]string{
		{"046b", "AMI", "HDisk0"}, {"413c", "iDRAC", "LCDRIVE"}, {"0557", "ATEN", "Virtual Floppy"},
		{"03f0", "HP iLO", "LUN 00 Media 0"}, {"1d6b", "Linux", "File-Stor Gadget"},
	} {
		port := fmt.Sprintf("pci0000:00/0000:00:14.0/usb1/1-%d", i+1)
		m.add("sd"+string(rune('b'+i)), port+"/1-1:1.0/host1/target1:0:0/1:0:0:0", gib, scsi(names[1], names[2], "", ""))
		m.write("devices/"+port, files{"idVendor": names[0]})
	}
	m.expect()
}

func TestADiskWithTwoPathsIsListedOnce(t *testing.T) {
	m := newMachine(t)
	for i, name := range []string{"sdb", "sda"} {
		end := fmt.Sprintf("pci0000:00/0000:0%d:00.0/host%d/port-7:3/end_device-7:3", i+1, i+7)
		m.add(name, end+"/target7:0:3/7:0:3:0", gib, scsi("SEAGATE", "ST8000", "ZA1", "5000c500a1b2c3d7"))
		m.write("devices/"+end, files{"sas_device/end_device-7:3/sas_address": fmt.Sprintf("0x5000c500a1b2c3d%d", i+5)})
	}
	subsystem := "virtual/nvme-subsystem/nvme-subsys0"
	for i := range 2 {
		controller := fmt.Sprintf("pci0000:00/0000:1%d:00.0/nvme/nvme%d", 1-i, i)
		m.add(fmt.Sprintf("nvme0c%dn1", i), controller, gib, files{"hidden": "1"})
		m.add(fmt.Sprintf("nvme0n%d", i+1), subsystem, gib,
			files{"device/serial": "S4Y", "nsid": fmt.Sprint(i + 1), "wwid": fmt.Sprintf("uuid.AB12-cd3%d", i)})
		m.must(os.Symlink(filepath.Join(m.Sys, "devices", controller),
			filepath.Join(m.Sys, "devices", subsystem, filepath.Base(controller))))
	}
	m.expect(
		protocol.Disk{Name: "sdb", Path: "pci-0000:01:00.0-sas-0x5000c500a1b2c3d5-lun-0", Serial: "ZA1",
			WWN: "5000c500a1b2c3d7", Model: "ST8000", Bytes: gib},
		protocol.Disk{Name: "nvme0n1", Path: "pci-0000:10:00.0-nvme-1", Serial: "S4Y", WWN: "ab12cd30", Bytes: gib},
		protocol.Disk{Name: "nvme0n2", Path: "pci-0000:10:00.0-nvme-2", Serial: "S4Y", WWN: "ab12cd31", Bytes: gib},
	)
	devices, err := m.devices()
	m.must(err)
	if !slices.Equal(devices[0].OtherNames, []string{"sda"}) || devices[1].Drive != devices[2].Drive {
		t.Errorf("the other path, or the namespaces' one drive, is lost: %+v", devices)
	}
}

func TestTwoDisksWithOneIdentityStayTwo(t *testing.T) {
	for name, c := range map[string]struct {
		parents [2]string
		first   files
		second  files
	}{
		"SATA clones":      {parents: [2]string{sata, sata2}, first: scsi("ATA", "SSD", "AA01", "5000000123456789")},
		"placeholders":     {parents: [2]string{raid, raid2}, first: scsi("X", "M", "0123456789ABCDEF", "5000000000000001")},
		"a shared serial":  {parents: [2]string{raid, raid2}, first: scsi("HP", "VOLUME", "PDNL", "")},
		"one USB bridge":   {parents: [2]string{stick, stick[:len(stick)-1] + "1"}, first: scsi("J", "M", "DD5", "30123")},
		"only a WWN alike": {[2]string{raid, raid2}, scsi("X", "M", "A", "5abc"), scsi("X", "M", "B", "5abc")},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			if c.second == nil {
				c.second = c.first
			}
			m.add("sda", c.parents[0], gib, c.first)
			m.add("sdb", c.parents[1], gib, c.second)
			m.write("devices/"+usb, files{"idVendor": "152d"})
			m.write("devices/pci0000:00/0000:00:17.0",
				files{"ata3/ata_port/ata3/port_no": "1", "ata4/ata_port/ata4/port_no": "2"})
			disks := m.list()
			if len(disks) != 2 || Same(disks[0], disks[1]) {
				t.Fatalf("got %+v, want two disks that differ", disks)
			}
			if missing := Missing(disks, disks[1:]); !slices.Equal(missing, disks[:1]) {
				t.Errorf("without the first disk, %+v is missing", missing)
			}
		})
	}
}

// The kernel also hides the identifiers of drives that are known to have bad ones, and of QEMU's.
func TestNamespacesWithNoWWNKeepTheirSerialAndDifferByPath(t *testing.T) {
	m := newMachine(t)
	for _, id := range []string{"1", "2"} {
		m.add("nvme0n"+id, "pci0000:00/0000:00:06.0/nvme/nvme0", gib, files{"device/serial": "N", "nsid": id})
	}
	disks := m.list()
	job := protocol.ImageJob{RootDisk: protocol.RootDiskHints{Serial: "N"}, LastDisk: &disks[1]}
	root, err := m.ChooseRoot(disks, job, 0)
	if missing := Missing(disks, disks[1:]); root != disks[1] || !slices.Equal(missing, disks[:1]) {
		t.Errorf("the root is %+v (%v), and %+v is missing", root, err, missing)
	}
}

func TestADiskIsKnownAgainByItsBestIdentity(t *testing.T) {
	type d = protocol.Disk
	for _, c := range []struct {
		awaited, present d
		same             bool
	}{
		{d{Name: "sda", Path: "a", Serial: "S"}, d{Name: "sdb", Path: "b", Serial: "S"}, true},
		{d{Path: "a", Serial: "S"}, d{Path: "a", Serial: "T"}, false},
		{d{Path: "a", Serial: "S", WWN: "1"}, d{Path: "a", Serial: "S", WWN: "2"}, false},
		{d{Path: "a", WWN: "1"}, d{Path: "b", WWN: "1"}, true},
		{d{Path: "a"}, d{Path: "a"}, true},
		{d{Name: "sda", Path: "a"}, d{Name: "sda", Path: "b"}, false},
	} {
		if missing := Missing([]d{c.awaited}, []d{c.present}); (len(missing) == 0) != c.same {
			t.Errorf("awaiting %+v with %+v present, %+v is missing", c.awaited, c.present, missing)
		}
	}
}

func TestOpenRefusesAReadOnlyOrChangedDisk(t *testing.T) {
	m := newMachine(t)
	m.add("vda", "pci0000:00/0000:00:05.0/virtio2", gib, files{"serial": "one"})
	disk := m.list()[0]
	file, err := m.Open(disk, 0)
	m.must(err)
	file.Close()
	for want, change := range map[string]files{"read-only": {"ro": "1", "serial": "one"}, "changed": {"serial": "two"}} {
		m.write("block/vda", change)
		if _, err := m.Open(disk, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}

func TestThereAreNoDefaultFolders(t *testing.T) {
	m := newMachine(t)
	t.Chdir(m.Sys)
	for _, system := range []System{{Sys: m.Sys}, {Dev: m.Dev}} {
		if _, err := system.List(); err == nil {
			t.Errorf("%+v lists disks", system)
		}
	}
}
