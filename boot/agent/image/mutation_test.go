package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"testing"

	"example.com/reeve/boot/agent/protocol"
)

// The agent is process 1, so a panic on a damaged image would take its cause away with the kernel.
func TestDamageToAnyTableIsWrittenOrRefused(t *testing.T) {
	t.Parallel()
	r := gpt(3, grubCode, esp(1, 1, 1, "-F12", defaultX64, "EFI/almalinux/shimx64.efi"))
	raw := r.make(t)
	mbr := r.with(func(r *recipe) { r.label = "dos" }).make(t)
	rootDirectory := mib + bytes.Index(raw[mib:], []byte("EFI        "))
	const cluster = 64 << 10
	for name, c := range map[string]struct {
		file []byte
		// places are the offsets and lengths of what describes the rest.
		places [][2]int
	}{
		"GPT":   {raw, [][2]int{{446, 16}, {512, 92}, {1024, 48}}},
		"MBR":   {mbr, [][2]int{{446, 64}}},
		"FAT":   {raw, [][2]int{{mib + 11, 37}, {mib + 512, 16}, {rootDirectory, 32}}},
		"qcow2": {convert(t, raw, "-c", "-O", "qcow2"), [][2]int{{4, 116}, {3 * cluster, 8}, {4 * cluster, 8}}},
		"xz":    {run(t, raw, "xz", "-0", "-T2"), [][2]int{{6, 34}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, refused := rand.New(rand.NewPCG(1, 2)), 0
			for range 25 {
				file, place := bytes.Clone(c.file), c.places[random.IntN(len(c.places))]
				for range 1 + random.IntN(3) {
					file[place[0]+random.IntN(place[1])] = []byte{0, 1, 0x80, 0xff, byte(random.Int())}[random.IntN(5)]
				}
				if name == "GPT" {
					mendChecksums(file)
				}
				disk := newRecorder(6*mib, 512)
				err := installOn(t, disk, serve(t, file), uefi)
				_, isFailure := errors.AsType[*protocol.Failure](err)
				if isFailure {
					refused++
				}
				if isFailure == disk.hasTable() {
					t.Fatalf("got %v; a table is there: %t", err, disk.hasTable())
				}
			}
			if refused == 0 {
				t.Error("no damage was noticed")
			}
		})
	}
}

// mendChecksums lets damage to a GPT reach the code behind the checksums.
func mendChecksums(image []byte) {
	header := image[512:][:92]
	binary.LittleEndian.PutUint32(header[88:], crc32.ChecksumIEEE(image[1024:][:16<<10]))
	clear(header[16:20])
	binary.LittleEndian.PutUint32(header[16:], crc32.ChecksumIEEE(header))
}
