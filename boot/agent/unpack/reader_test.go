package unpack

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var packers = []string{
	"zstd", "zstd --no-check -9", "zstd --zstd=wlog=10", "pzstd -c", "gzip",
	"xz -0 -T1", "xz -0 -T2 --block-size=100000 --check=crc32", "xz -0 --check=none", "xz -0 --check=sha256",
}

func pack(t *testing.T, packer string, content []byte) []byte {
	t.Helper()
	words := strings.Fields(packer)
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Stdin = bytes.NewReader(content)
	packed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", packer, err)
	}
	return packed
}

func unpack(packed io.Reader) ([]byte, error) {
	r := NewReader(packed, 8<<20)
	defer r.Close()
	return io.ReadAll(r)
}

func TestWhatTheToolsPackComesBack(t *testing.T) {
	noise := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	// It has blocks of every kind, also as a frame's last, and repeats what came before a run.
	content := slices.Concat(noise, make([]byte, 300_000), noise[:5000], bytes.Repeat([]byte{0xff}, 300_000),
		bytes.Repeat([]byte("text "), 30_000), make([]byte, 300_001))
	for _, packer := range packers {
		once := pack(t, packer, content)
		packed := slices.Concat(once, pack(t, packer, nil), once)
		got, err := unpack(iotest.HalfReader(bytes.NewReader(packed)))
		if err != nil || !bytes.Equal(got, slices.Concat(content, content)) {
			t.Errorf("%s: got %d bytes and %v", packer, len(got), err)
		}
	}
}

func TestAFileThatIsCutAnywhereIsNotTakenForWhole(t *testing.T) {
	content := slices.Concat([]byte("start"), make([]byte, 4000), []byte("end"))
	const smallBlocks = "zstd --zstd=wlog=10"
	for _, packer := range []string{smallBlocks, smallBlocks + " --no-check", "gzip", "xz -0 -T2 --block-size=3000"} {
		packed := pack(t, packer, content)
		for length := 6; length < len(packed); length++ {
			if got, err := unpack(bytes.NewReader(packed[:length])); err == nil {
				t.Errorf("%s: %d of %d bytes gave %d and no error", packer, length, len(packed), len(got))
			}
		}
	}
}
