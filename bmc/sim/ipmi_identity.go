package sim

import (
	"encoding/binary"

	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"
)

// maxFRURead is the most that one request may read. Real BMCs have such a limit, and do not announce it.
const maxFRURead = 64

// guid is in SMBIOS's byte order, which most BMCs use in place of IPMI's own.
func (b *BMC) guid() [16]byte {
	if b.faults.has(UnusableIdentity) {
		return [16]byte{}
	}
	return uuid.MustParse(b.uuid(true))
}

func (b *BMC) systemGUID([]byte) ([]byte, types.CompletionCode) {
	guid := b.guid()
	return guid[:], codeOK
}

// fru gives the inventory of the device that a request names. There is only device 0.
func (b *BMC) fru(request []byte) ([]byte, types.CompletionCode) {
	const rackMount = 0x17
	chassis := &types.FRUPackChassis{Type: rackMount, Serial: b.serial()}
	board := &types.FRUPackBoard{Mfg: vendor, Product: "Mainboard", Serial: "MB-" + b.serial()}
	product := &types.FRUPackProduct{Manufacturer: vendor, Name: "Server 1U", Serial: b.serial()}
	switch {
	case len(request) == 0:
		return nil, codeBadLength
	case request[0] != 0 || b.faults.has(NoFRU):
		return nil, codeNotPresent
	case b.faults.has(NoSerial):
		chassis.Serial, board.Serial, product.Serial = "", "", ""
	case b.faults.has(UnusableIdentity):
		product.Serial = ""
	}
	inventory, err := types.PackFRU(types.FRUPackConfig{Chassis: chassis, Board: board, Product: product})
	if err != nil {
		return nil, types.CodeUnspecifiedError
	}
	return inventory, codeOK
}

func (b *BMC) fruSize(data []byte) ([]byte, types.CompletionCode) {
	inventory, code := b.fru(data)
	if code != codeOK {
		return nil, code
	}
	const accessedByBytes = 0
	return append(binary.LittleEndian.AppendUint16(nil, uint16(len(inventory))), accessedByBytes), codeOK
}

func (b *BMC) readFRU(data []byte) ([]byte, types.CompletionCode) {
	if len(data) != 4 {
		return nil, codeBadLength
	}
	inventory, code := b.fru(data)
	offset, count := int(binary.LittleEndian.Uint16(data[1:])), int(data[3])
	switch {
	case code != codeOK:
		return nil, code
	case offset >= len(inventory):
		return nil, types.CodeParameterOutOfRange
	case count > maxFRURead:
		return nil, codeTooManyBytes
	}
	part := inventory[offset:min(offset+count, len(inventory))]
	return append([]byte{byte(len(part))}, part...), codeOK
}
