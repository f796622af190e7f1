package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func (m machine) put(name string, offset int64, content string) {
	file, err := os.OpenFile(filepath.Join(m.Dev, name), os.O_WRONLY, 0)
	m.must(err)
	defer file.Close()
	_, err = file.WriteAt([]byte(content), offset)
	m.must(err)
}

func TestBIOSDrive(t *testing.T) {
	// drive writes its path as the kernel does.
	drive := func(signature int, bytes int64, slot string) files {
		drive := files{"mbr_signature": fmt.Sprintf("0x%08x", signature), "sectors": fmt.Sprint(bytes / 512)}
		if slot != "" {
			drive["host_bus"], drive["interface"] = "PCI \t00:"+slot+".0  channel: 0", "SCSI    \tid: 0  lun: 0"
		}
		return drive
	}
	for name, c := range map[string]struct {
		signatures [2]byte
		second     int64
		drives     []files
		want       []int
	}{
		"no EDD":             {second: gib, want: []int{0, 0}},
		"by signature":       {[2]byte{1, 2}, gib, []files{drive(2, gib, ""), drive(1, gib, "")}, []int{0x81, 0x80}},
		"by size":            {[2]byte{}, 2 * gib, []files{drive(0, 2*gib, ""), drive(0, gib, "")}, []int{0x81, 0x80}},
		"by path":            {[2]byte{1, 1}, gib, []files{drive(1, gib, "06"), drive(1, gib, "05")}, []int{0x81, 0x80}},
		"by what is left":    {[2]byte{}, gib, []files{drive(0, gib, ""), drive(0, gib, "05")}, []int{0x81, 0x80}},
		"all alike":          {[2]byte{1, 1}, gib, []files{drive(1, gib, ""), drive(1, gib, "")}, []int{0, 0}},
		"one of two is seen": {[2]byte{}, gib, []files{drive(0, gib, "")}, []int{0, 0}},
		"a wrong path":       {[2]byte{1, 2}, gib, []files{drive(2, gib, "05"), drive(1, gib, "05")}, []int{0x81, 0x80}},
		"blank virtual media comes first": {
			[2]byte{0, 2}, gib, []files{drive(0, 1<<20, ""), drive(0, gib, "")}, []int{0x81, 0},
		},
		"only blank virtual media is seen": {[2]byte{0, 2}, gib, []files{drive(0, 1<<20, "")}, []int{0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.add("vda", "pci0000:00/0000:00:05.0/virtio0", gib, nil)
			m.add("vdb", "pci0000:00/0000:00:06.0/virtio1", c.second, nil)
			for i, drive := range c.drives {
				m.write(fmt.Sprintf("firmware/edd/int13_dev8%d", i), drive)
			}
			m.put("vda", 440, string(c.signatures[:1]))
			m.put("vdb", 440, string(c.signatures[1:]))
			disks := m.list()
			if got := []int{m.BIOSDrive(disks[0]), m.BIOSDrive(disks[1])}; !slices.Equal(got, c.want) {
				t.Errorf("the drives are %#x, want %#x", got, c.want)
			}
		})
	}
}
