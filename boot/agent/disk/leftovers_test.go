package disk

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLeftoversOnOtherDisksAreWarnedOf(t *testing.T) {
	fat := func(arguments ...string) func(machine, string) {
		return func(m machine, name string) {
			mkfs := exec.Command("/sbin/mkfs.vfat", append(arguments, filepath.Join(m.Dev, name))...)
			if out, err := mkfs.CombinedOutput(); err != nil {
				m.t.Fatalf("mkfs.vfat, of dosfstools: %v: %s", err, out)
			}
		}
	}
	for name, c := range map[string]struct {
		fill func(m machine, name string)
		want string
	}{
		"a blank disk":        {func(machine, string) {}, ""},
		"another label":       {fat("-n", "CIDATA2"), ""},
		"FAT on a whole disk": {fat("-n", "CIDATA"), "labelled CIDATA is on the disk vdb ("},
		"FAT32 in a partition": {
			fat("-F", "32", "--offset", "2048", "-n", "config-2"), "labelled config-2 is on the disk vdb (",
		},
		"an ISO": {func(m machine, name string) {
			m.put(name, 32768, "\x01CD001\x01\x00"+strings.Repeat(" ", 32)+"cidata    ")
		}, "labelled cidata"},
		"the same image": {func(m machine, name string) {
			m.put(name, 512, "EFI PART"+strings.Repeat("\x00", 48)+"one GUID")
		}, "Another copy of this image is on the disk vdb ("},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.add("vda", "pci0000:00/0000:00:05.0/virtio0", gib, nil)
			m.add("vdb", "pci0000:00/0000:00:06.0/virtio1", gib, files{"vdb1/start": "2048"})
			c.fill(m, "vda")
			if warnings := m.Leftovers(m.list()[0]); len(warnings) > 0 {
				t.Errorf("the root disk itself gives %q", warnings)
			}
			c.fill(m, "vdb")
			got := strings.Join(m.Leftovers(m.list()[0]), "\n")
			if !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("the warnings are %q, want %q", got, c.want)
			}
		})
	}
}
