package image

import (
	"slices"
	"testing"
)

func TestEveryFormatGivesTheSameDisk(t *testing.T) {
	t.Parallel()
	r := debian()
	raw := r.make(t)
	qcow2 := convert(t, raw, "-O", "qcow2")
	packed := func(file []byte, command ...string) func(*testing.T) []byte {
		return func(t *testing.T) []byte { return run(t, file, command[0], command[1:]...) }
	}
	inTwo := func(between string, command ...string) func(*testing.T) []byte {
		const cut = 5*mib + 3
		return func(t *testing.T) []byte {
			return slices.Concat(packed(raw[:cut], command...)(t), []byte(between), packed(raw[cut:], command...)(t))
		}
	}
	converted := func(options ...string) func(*testing.T) []byte {
		return func(t *testing.T) []byte { return convert(t, raw, append(options, "-O", "qcow2")...) }
	}
	for name, file := range map[string]func(*testing.T) []byte{
		"raw":                     packed(raw, "cat"),
		"raw with an odd end":     packed(slices.Concat(raw, []byte("end")), "cat"),
		"raw without backup GPT":  packed(raw[:8*mib], "zstd"),
		"zstd":                    packed(raw, "zstd"),
		"zstd with its size":      packed(nil, "zstd", "-c", tempFile(t, raw)),
		"zstd with a long window": packed(raw, "zstd", "--long"),
		"zstd in two frames":      inTwo("", "zstd"),
		"pzstd":                   packed(raw, "pzstd", "-1", "-p2", "-c"),
		"gzip":                    packed(raw, "gzip", "-1"),
		"gzip in two members":     inTwo("", "gzip", "-1"),
		"gzip and a signature": func(t *testing.T) []byte {
			return append(run(t, raw, "gzip", "-1"), "# signed"...)
		},
		"xz in blocks":             packed(raw, "xz", "-0", "-T2", "--check=sha256"),
		"xz in two streams":        inTwo("\x00\x00\x00\x00", "xz", "-0", "-T1"),
		"qcow2":                    packed(qcow2, "cat"),
		"qcow2 version 2":          converted("-o", "compat=0.10"),
		"qcow2 with zlib":          converted("-c"),
		"qcow2 with zstd":          converted("-c", "-o", "compression_type=zstd"),
		"qcow2 of small clusters":  converted("-c", "-o", "cluster_size=512"),
		"qcow2 of large clusters":  converted("-c", "-o", "cluster_size=2M,compression_type=zstd"),
		"qcow2 that is allocated":  converted("-o", "preallocation=metadata"),
		"qcow2 under zstd":         packed(qcow2, "zstd"),
		"qcow2 under gzip":         packed(qcow2, "gzip"),
		"qcow2 under xz":           packed(qcow2, "xz", "-0"),
		"qcow2 with zero clusters": func(t *testing.T) []byte { return withZeroClustersAndSnapshot(t, qcow2) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			disk := usedDisk(t, 12*mib, 512)
			_, err := install(t, serve(t, file(t)), disk, uefi)
			must(t, err)
			checkWritten(t, disk, r, raw, testSeed)
		})
	}
}

// withZeroClustersAndSnapshot leaves old data behind a hole of debian's, in clusters that are flagged as zeros.
func withZeroClustersAndSnapshot(t *testing.T, qcow2 []byte) []byte {
	file := tempFile(t, qcow2)
	run(t, nil, "qemu-io", "-c", "write -P 7 4M 2M", file)
	run(t, nil, "qemu-img", "snapshot", "-c", "earlier", file)
	run(t, nil, "qemu-io", "-c", "write -P 7 4M 1536k", "-c", "write -z 4M 2M", file)
	return readFile(t, file)
}
