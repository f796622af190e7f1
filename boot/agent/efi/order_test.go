package efi

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/u-root/u-root/pkg/efivarfs"

	"example.com/reeve/boot/agent/image"
)

// fakeNVRAM refuses to write the variables whose names begin with refused.
type fakeNVRAM struct {
	values  map[string][]byte
	refused string
	writes  int
}

func (f *fakeNVRAM) Get(v efivarfs.VariableDescriptor) (efivarfs.VariableAttributes, []byte, error) {
	if data, ok := f.values[v.Name]; ok {
		return 7, data, nil
	}
	return 0, nil, efivarfs.ErrVarNotExist
}

func (f *fakeNVRAM) List() (all []efivarfs.VariableDescriptor, _ error) {
	for name := range f.values {
		all = append(all, variable(name))
	}
	return all, nil
}

func (f *fakeNVRAM) Remove(v efivarfs.VariableDescriptor) error {
	delete(f.values, v.Name)
	return nil
}

func (f *fakeNVRAM) Set(v efivarfs.VariableDescriptor, _ efivarfs.VariableAttributes, data []byte) error {
	if f.refused != "" && strings.HasPrefix(v.Name, f.refused) {
		return syscall.ENOSPC
	}
	f.values[v.Name] = data
	f.writes++
	return nil
}

func (f *fakeNVRAM) order() string {
	var descriptions []string
	numbers, _ := nvram{f}.numbers("BootOrder")
	for _, number := range numbers {
		descriptions = append(descriptions, decodeEntry(f.values[nameOf(number)]).description)
	}
	return strings.ReplaceAll(strings.Join(descriptions, ","), description, "REEVE")
}

func loaderOn(partition int) image.Loader {
	return image.Loader{Partition: partition, Path: `\EFI\BOOT\BOOTX64.EFI`}
}

// nvramWith numbers the entries in their order.
func nvramWith(order string) *fakeNVRAM {
	pci, vendor := node(pciNode, []byte{0, 3}), node(nodeKind{1, 4}, make([]byte, 16))
	sata, file := node(nodeKind{3, 18}, make([]byte, 6)), node(fileNode, ucs2(`\efi\boot\bootx64.efi`))
	paths := map[string][][]byte{
		"card": {pci, node(nodeKind{3, 11}, make([]byte, 33))}, "NIC 1": {vendor}, "Hard Disk": {vendor},
		"sata": {pci, sata}, "DVD-ROM": {pci, sata}, "virtio": {pci}, "stand-in": {pci},
		"shell": {node(firmwareFileNode, make([]byte, 16))}, "setup": {node(firmwareFileNode, make([]byte, 16))},
		"old OS": {partitionOf(loaderOn(9)), file}, "REEVE": {partitionOf(loaderOn(8)), file},
		"same OS": {pci, partitionOf(loaderOn(1)), file},
	}
	f := &fakeNVRAM{values: map[string][]byte{}}
	for i, name := range strings.FieldsFunc(order, func(r rune) bool { return r == ',' }) {
		number := binary.LittleEndian.AppendUint16(nil, uint16(i))
		e := entry{active, name, append(slices.Concat(paths[name]...), node(endNode, nil)...)}
		switch name {
		case "setup":
			e.attributes = 0x109
		case "REEVE":
			e.description = description
		case "stand-in":
			f.values["BootCurrent"] = number
		}
		f.values[fmt.Sprintf("Boot%04X", i)] = e.encode()
		f.values["BootOrder"] = append(f.values["BootOrder"], number...)
	}
	return f
}

func TestTheEntrysPlace(t *testing.T) {
	for before, after := range map[string]string{
		"":                          "REEVE",
		"card,NIC 1":                "card,NIC 1,REEVE",
		"setup,DVD-ROM,card,sata":   "setup,DVD-ROM,card,REEVE,sata",
		"card,shell,virtio":         "card,REEVE,shell,virtio",
		"NIC 1,Hard Disk":           "NIC 1,REEVE,Hard Disk",
		"old OS,card":               "REEVE,old OS,card",
		"card,virtio,NIC 1":         "card,REEVE,virtio,NIC 1",
		"stand-in,virtio":           "stand-in,REEVE,virtio",
		"REEVE,card,old OS,REEVE":   "card,REEVE,old OS",
		"card,old OS,REEVE,same OS": "card,same OS,old OS",
		"same OS,card,NIC 1,sata":   "card,NIC 1,same OS,sata",
	} {
		f := nvramWith(before)
		if err := (nvram{f}).add(loaderOn(1)); err != nil || f.order() != after {
			t.Errorf("%q became %q with %v, want %q", before, f.order(), err, after)
		}
		if entries, _ := (nvram{f}).entries(); len(entries) != strings.Count(after, ",")+1 {
			t.Errorf("%q: %d entries are stored", before, len(entries))
		}
		writes := f.writes
		if err := (nvram{f}).add(loaderOn(1)); err != nil || f.writes != writes {
			t.Errorf("%q: the same install again gave %v and wrote %d times", before, err, f.writes-writes)
		}
	}
}

func TestDamagedAndDanglingEntriesKeepTheirNumbers(t *testing.T) {
	f := nvramWith("card,sata,card")
	f.values["Boot0000"] = f.values["Boot0000"][:19]
	delete(f.values, "Boot0002")
	if err := (nvram{f}).add(loaderOn(1)); err != nil || fmt.Sprintf("%x", f.values["BootOrder"]) != "0000030001000200" {
		t.Errorf("got %v and the order %x", err, f.values["BootOrder"])
	}
}

func TestARefusalLeavesTheOrderAndIsMendedByTheNextInstall(t *testing.T) {
	for _, refused := range []string{"Boot0", "BootOrder"} {
		f := nvramWith("card,sata")
		f.refused = refused
		if err := (nvram{f}).add(loaderOn(1)); err == nil || f.order() != "card,sata" {
			t.Errorf("got %v and %q", err, f.order())
		}
		f.refused = ""
		if err := (nvram{f}).add(loaderOn(2)); err != nil || f.order() != "card,REEVE,sata" || len(f.values) != 4 {
			t.Errorf("got %v and %q, in %v", err, f.order(), slices.Collect(maps.Keys(f.values)))
		}
	}
}

func TestDevicePath(t *testing.T) {
	const start = "04012a00" + "0f000000" + "0010000000000000" + "0040010000000000"
	const end = "04040a005c0041000000" + "7fff0400"
	mbr := image.Loader{Partition: 15, StartLBA: 4096, Sectors: 81920, MBRSignature: 0x0a0b0c0d, Path: `\A`}
	gpt := mbr
	gpt.GUID, gpt.MBRSignature = [16]byte{0: 0x33, 15: 0xff}, 0
	for loader, signature := range map[image.Loader]string{
		mbr: "0d0c0b0a0000000000000000000000000101", gpt: "330000000000000000000000000000ff0202",
	} {
		if got := fmt.Sprintf("%x", devicePath(loader)); got != start+signature+end {
			t.Errorf("%+v gives %s, want %s", loader, got, start+signature+end)
		}
	}
}

func TestWhatGoesWrongIsAWarning(t *testing.T) {
	for byDefault, want := range map[bool]string{true: "another disk may boot first", false: `needs one for \A`} {
		got := AddEntry(t.TempDir(), image.Loader{Path: `\A`, FoundByDefault: byDefault})
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want a warning that says %q", got, want)
		}
	}
}
