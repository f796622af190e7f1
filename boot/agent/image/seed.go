package image

import (
	"example.com/reeve/boot/agent/fat"
	"example.com/reeve/boot/agent/protocol"
)

// Seed is cloud-init's files.
type Seed struct {
	MetaData, UserData, VendorData, NetworkConfig []byte
}

func (s Seed) files() []fat.File {
	files := []fat.File{
		{Name: "meta-data", Data: s.MetaData},
		{Name: "user-data", Data: s.UserData},
		{Name: "vendor-data", Data: s.VendorData},
	}
	// Without the file, cloud-init falls back to DHCP.
	if len(s.NetworkConfig) > 0 {
		files = append(files, fat.File{Name: "network-config", Data: s.NetworkConfig})
	}
	return files
}

// size is that of the seed's partition.
func (s Seed) size() int64 { return fat.Size(s.files()) }

func (s Seed) check() error {
	if len(s.MetaData)+len(s.UserData)+len(s.VendorData)+len(s.NetworkConfig) > fat.MaxBytes {
		return protocol.Fail(protocol.NoRoomForSeed, "cloud-init's seed has more than %d MiB; shorten the user data",
			fat.MaxBytes>>20)
	}
	return nil
}
