package modules

import (
	"encoding/json"
	"log/slog"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

func TestScanFollowsDevicesAsTheyAppear(t *testing.T) {
	index, err := json.Marshal(Index{
		"efivarfs":   {Always: true},
		"mpt3sas":    {Aliases: []string{"pci:v00001000d0000009[0-7]sv*"}, Before: []string{"scsi_mod"}},
		"scsi_mod":   {},
		"sd_mod":     {Aliases: []string{"scsi:t-0x00*"}, Before: []string{"crc_intel", "scsi_mod"}},
		"crc_intel":  {},
		"mlx4_core":  {Aliases: []string{"pci:v000015B3d*"}, After: []string{"mlx4_en"}},
		"mlx4_en":    {Before: []string{"mlx4_core"}},
		"bad_driver": {Aliases: []string{"pci:*"}},
		"unused":     {Aliases: []string{"pci:v00008086d*"}},
		"slashed":    {Aliases: []string{"of:N*T*Cx"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	root := fstest.MapFS{IndexFile: {Data: index}}
	plug := func(bus, name, alias string) {
		root["sys/bus/"+bus+"/devices/"+name+"/uevent"] = &fstest.MapFile{Data: []byte("A=b\nMODALIAS=" + alias + "\n")}
	}
	var loaded []string
	insert := func(file, parameters string) error {
		name := strings.TrimSuffix(path.Base(file), ".ko")
		loaded = append(loaded, strings.TrimSpace(name+" "+parameters))
		switch name {
		case "mpt3sas":
			plug("scsi", "0:0:0:0", "scsi:t-0x00")
		case "crc_intel":
			return unix.ENODEV
		}
		return nil
	}
	line := []string{"quiet", "modprobe.blacklist=x,bad-driver", "mpt3sas.depth=9", "mpt3sas.msix=0", "reeve.url=u"}
	loader, err := NewLoader(root, line, insert, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	scan := func(want ...string) {
		t.Helper()
		loaded = nil
		if loader.Scan(); !slices.Equal(loaded, want) {
			t.Errorf("loaded %q, want %q", loaded, want)
		}
	}
	plug("pci", "0000:01:00.0", "pci:v00001000d00000097sv0")
	scan("efivarfs", "scsi_mod", "mpt3sas depth=9 msix=0", "crc_intel", "sd_mod")
	scan()
	plug("pci", "0000:02:00.0", "pci:v000015B3d1")
	plug("platform", "a", "of:Na/bT(null)Cx")
	scan("mlx4_core", "mlx4_en", "slashed")
}
