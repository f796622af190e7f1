package disk

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
)

func (d *Device) readSCSI() {
	d.Model, d.Firmware = text(d.parent, "model"), text(d.parent, "rev")
	d.Serial = printable(vpdPage(d.parent, "vpd_pg80"))
	d.WWN = unitName(vpdPage(d.parent, "vpd_pg83"))
	if text(d.parent, "vendor") != "ATA" {
		return
	}
	d.Bus = ATA
	// SCSI has room for 16 of a model's 40 characters, and for 4 of a version's 8.
	page := vpdPage(d.parent, "vpd_pg89")
	d.Model = cmp.Or(identifyText(page, 27, 20), d.Model)
	d.Firmware = cmp.Or(identifyText(page, 23, 4), d.Firmware)
}

// identifyText gives a text of the drive's IDENTIFY data, in which the ATA page ends, or nothing.
func identifyText(page []byte, firstWord, words int) string {
	const identifyAt = 56
	start, end := identifyAt+2*firstWord, identifyAt+2*(firstWord+words)
	if len(page) < end {
		return ""
	}
	var swapped []byte
	for i := start; i < end; i += 2 {
		swapped = append(swapped, page[i+1], page[i])
	}
	return printable(swapped)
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
