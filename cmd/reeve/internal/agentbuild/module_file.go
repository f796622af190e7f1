package agentbuild

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"example.com/reeve/boot/agent/modules"
)

// moduleFile is a kernel module, with what its .modinfo section says.
type moduleFile struct {
	content []byte
	aliases []string
	// depends are names. A soft dependency may also be an alias, and need not exist.
	depends, softBefore, softAfter []string
	// firmware are names below /lib/firmware, or patterns for them.
	firmware []string
}

// moduleName is empty for a file that is no module.
func moduleName(file string) string {
	name, _, found := strings.Cut(path.Base(file), ".ko")
	if !found {
		return ""
	}
	return modules.Name(name)
}

func readModule(files fs.FS, file string) (*moduleFile, error) {
	content, err := readUnpacked(files, file)
	if err != nil {
		return nil, err
	}
	object, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	section := object.Section(".modinfo")
	if section == nil {
		return nil, errors.New("it has no .modinfo section")
	}
	info, err := section.Data()
	if err != nil {
		return nil, err
	}
	m := &moduleFile{content: content}
	for entry := range strings.SplitSeq(string(info), "\x00") {
		switch key, value, _ := strings.Cut(entry, "="); key {
		case "alias":
			m.aliases = append(m.aliases, value)
		case "firmware":
			m.firmware = append(m.firmware, value)
		case "depends":
			m.depends = strings.Fields(strings.ReplaceAll(modules.Name(value), ",", " "))
		case "weakdep":
			m.softBefore = append(m.softBefore, value)
		case "softdep":
			m.addSoftDependencies(value)
		}
	}
	return m, nil
}

// addSoftDependencies reads a line such as "pre: crc32c post: vfio".
func (m *moduleFile) addSoftDependencies(line string) {
	list := &m.softBefore
	for _, word := range strings.Fields(line) {
		switch word {
		case "pre:":
			list = &m.softBefore
		case "post:":
			list = &m.softAfter
		default:
			*list = append(*list, word)
		}
	}
}

// readUnpacked unpacks a module here, since not every kernel can.
func readUnpacked(files fs.FS, file string) ([]byte, error) {
	content, err := fs.ReadFile(files, file)
	if err != nil {
		return nil, err
	}
	var unpacked io.Reader
	switch path.Ext(file) {
	case ".xz":
		unpacked, err = xz.NewReader(bytes.NewReader(content))
	case ".gz":
		unpacked, err = gzip.NewReader(bytes.NewReader(content))
	case ".zst":
		return zstd.DecodeTo(nil, content)
	default:
		return content, nil
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}
