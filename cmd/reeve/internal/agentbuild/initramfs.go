package agentbuild

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/u-root/u-root/pkg/cpio"

	"example.com/reeve/boot/agent/facts"
	"example.com/reeve/boot/agent/modules"
)

// certificatesFile is the first place where Go looks for CA certificates.
const certificatesFile = "etc/ssl/certs/ca-certificates.crt"

// initramfs is what the kernel unpacks into memory.
type initramfs struct {
	program, certificates, pciNames []byte
	drivers                         *drivers
	firmware                        map[string][]byte
}

// pack gives the same bytes for the same content.
func (i initramfs) pack() ([]byte, error) {
	index, err := json.Marshal(i.drivers.index)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{certificatesFile: i.certificates, modules.IndexFile: index, facts.NamesFile: i.pciNames}
	for name := range i.drivers.index {
		files[path.Join(modules.Folder, name+".ko")] = i.drivers.read[name].content
	}
	for name, content := range i.firmware {
		files[path.Join("lib/firmware", name)] = content
	}
	records := []cpio.Record{
		// The kernel opens this as the agent's standard streams, before anything is mounted.
		cpio.CharDev("dev/console", 0o600, 5, 1),
		cpio.StaticRecord(i.program, cpio.Info{Name: "init", Mode: cpio.S_IFREG | 0o755}),
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		records = append(records, cpio.StaticRecord(files[name], cpio.Info{Name: name, Mode: cpio.S_IFREG | 0o644}))
	}
	var packed bytes.Buffer
	compressor, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
	if err != nil {
		return nil, err
	}
	archive := cpio.NewDedupWriter(cpio.Newc.Writer(compressor))
	err = errors.Join(cpio.WriteRecordsAndDirs(archive, records), cpio.WriteTrailer(archive), compressor.Close())
	return packed.Bytes(), err
}
