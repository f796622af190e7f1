package facts

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

const (
	gib     = int64(1) << 30
	cpus    = "sys/devices/system/cpu"
	pciRoot = "sys/devices/pci0000:00/"
	tables  = "sys/firmware/dmi/tables"
)

type files map[string]string

// machine is a made-up sysfs.
type machine struct {
	System
	t *testing.T
}

// newMachine has one core, 1 GiB and no devices.
func newMachine(t *testing.T) machine {
	m := machine{System{Root: t.TempDir(), Arch: protocol.AMD64, CardFirmware: func(port string) string {
		return map[string]string{"eth0": "28.39.1002 (MT_0000000838)", "eth1": "N/A"}[port]
	}}, t}
	for _, folder := range []string{"sys/block", "sys/bus/pci/devices", "sys/class/net/lo"} {
		m.must(os.MkdirAll(m.path(folder), 0o755))
	}
	m.thread(0, 0, "0")
	m.write(tables, files{"DMI": module(1024, nil)})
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
		m.must(os.MkdirAll(filepath.Dir(m.path(folder, name)), 0o755))
		m.must(os.WriteFile(m.path(folder, name), []byte(text), 0o644))
	}
}

func (m machine) link(name, target string) {
	m.must(os.MkdirAll(m.path(target), 0o755))
	m.must(os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	m.must(os.Symlink(m.path(target), m.path(name)))
}

func (m machine) remove(name string) { m.must(os.RemoveAll(m.path(name))) }

func (m machine) thread(number, socket int, siblings string) {
	m.write(fmt.Sprintf("%s/cpu%d/topology", cpus, number),
		files{"physical_package_id": fmt.Sprintln(socket), "thread_siblings_list": siblings + "\n"})
}

// pci adds a function, with ids such as 10de:2330, and gives its folder.
func (m machine) pci(address, class, ids string) string {
	folder := pciRoot + "0000:" + address
	m.write(folder, files{
		"class": "0x" + class + "00\n", "vendor": "0x" + ids[:4] + "\n", "device": "0x" + ids[5:] + "\n",
	})
	m.link("sys/bus/pci/devices/0000:"+address, folder)
	return folder
}

func (m machine) port(name, device, mac, speed string) {
	m.write("sys/class/net/"+name, files{"address": mac + "\n", "speed": speed + "\n"})
	m.link("sys/class/net/"+name+"/device", device)
}

// disk takes the block device's attributes, of which those that begin with "device/" are its parent's.
func (m machine) disk(name, parent string, bytes int64, attributes files) {
	m.link("sys/block/"+name+"/device", parent)
	m.write("sys/block/"+name, files{"size": fmt.Sprintln(bytes / 512)})
	m.write("sys/block/"+name, attributes)
}

// table gives an SMBIOS table with at most one text, whose bytes are zero but for those given by their offsets.
func table(kind, length byte, fields map[int]byte, text string) string {
	content := make([]byte, length)
	content[0], content[1] = kind, length
	for offset, value := range fields {
		content[offset] = value
	}
	return string(content) + text + "\x00\x00"
}

func module(sizeMiB uint32, fields map[int]byte) string {
	content := []byte(table(17, 0x5c, fields, "DIMM_A1"))
	content[0x10] = 1
	binary.LittleEndian.PutUint16(content[0x0c:], uint16(min(sizeMiB, 0x7fff)))
	binary.LittleEndian.PutUint32(content[0x1c:], sizeMiB)
	return string(content)
}
