package disk

import (
	"encoding/hex"
	"os"
	"path/filepath"
)

func (d *Device) readSCSI() {
	d.Model = text(d.parent, "model")
	d.Serial = printable(vpdPage(d.parent, "vpd_pg80"))
	d.WWN = unitName(vpdPage(d.parent, "vpd_pg83"))
	if text(d.parent, "vendor") != "ATA" {
		return
	}
	d.Bus = ATA
	// SCSI has room for 16 of a model's 40 characters. The ATA page ends in the drive's IDENTIFY data.
	const modelAt, modelLength = 56 + 2*27, 40
	if page := vpdPage(d.parent, "vpd_pg89"); len(page) >= modelAt+modelLength {
		model := page[modelAt : modelAt+modelLength]
		for i := 0; i < len(model); i += 2 {
			model[i], model[i+1] = model[i+1], model[i]
		}
		if whole := printable(model); whole != "" {
			d.Model = whole
		}
	}
}

// vpdPage gives a page of vital product data without its header.
func vpdPage(folder, name string) []byte {
	page, _ := os.ReadFile(filepath.Join(folder, name))
	if len(page) < 4 {
		return nil
	}
	length := int(page[2])<<8 | int(page[3])
	return page[4:min(4+length, len(page))]
}

// unitName gives the logical unit's NAA name, else its EUI-64. The page also names ports, which differ for each path.
func unitName(designators []byte) string {
	const binary, eui64, naa = 1, 2, 3
	var name string
	for len(designators) >= 4 && len(designators) >= 4+int(designators[3]) {
		header, value := designators[:4], designators[4:4+int(designators[3])]
		designators = designators[4+len(value):]
		ofUnit := header[1]&0x30 == 0
		if !ofUnit || header[0]&0xf != binary {
			continue
		}
		switch header[1] & 0xf {
		case naa:
			return hex.EncodeToString(value)
		case eui64:
			name = hex.EncodeToString(value)
		}
	}
	return name
}
