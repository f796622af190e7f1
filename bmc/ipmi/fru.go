package ipmi

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

const (
	// fruBlock is the unit of a FRU's offsets and lengths, and the size of its header.
	fruBlock = 8
	// fruChunk is what is asked for at once, until the BMC says that it is too much.
	fruChunk = 32
)

// fruInfo is what a FRU says of the machine.
type fruInfo struct{ vendor, model, serial string }

// fruArea is the layout of a part of a FRU: the byte at which its fields begin, and which of them are wanted.
type fruArea struct{ firstField, vendor, model, serial int }

const noField = -1

var (
	productArea = fruArea{firstField: 3, vendor: 0, model: 1, serial: 4}
	boardArea   = fruArea{firstField: 6, vendor: 0, model: 1, serial: 2}
	chassisArea = fruArea{firstField: 3, vendor: noField, model: noField, serial: 1}
)

// parse walks the fields itself, because the library gives up on an area for a fault in a field that is not needed.
func (a fruArea) parse(area []byte) fruInfo {
	const endOfFields = 0xc1
	fields := map[int]string{}
	for at := a.firstField; at < len(area) && area[at] != endOfFields; {
		kind := types.TypeLength(area[at])
		end := at + 1 + int(kind.Length())
		if end > len(area) {
			break
		}
		fields[len(fields)] = identity.Usable(strings.Trim(types.FRUFieldString(kind, area[at+1:end]), "\x00 "))
		at = end
	}
	return fruInfo{vendor: fields[a.vendor], model: fields[a.model], serial: fields[a.serial]}
}

// readFRU gives an empty fruInfo for a BMC that has no FRU, or declines to give a part of it.
func (v *conversation) readFRU() (fruInfo, *failure) {
	found, f := (&fruReader{conversation: v, unit: 1, chunk: fruChunk}).readInfo()
	if f != nil && f.code == types.CodeReadFRUDataDeviceBusy {
		f.Kind = driver.Temporary
	} else if f.declined() {
		return fruInfo{}, nil
	}
	return found, f
}

type fruReader struct {
	*conversation
	// size and chunk are in bytes. unit is 2 for a FRU that is addressed in words.
	size, unit, chunk int
}

func (r *fruReader) readInfo() (found fruInfo, f *failure) {
	var info storage.GetFRUInventoryAreaInfoResponse
	if f := r.read(&storage.GetFRUInventoryAreaInfoRequest{}, &info); f != nil {
		return fruInfo{}, f
	}
	if r.size = int(info.AreaSizeBytes); info.DeviceAccessedByWords {
		r.unit = 2
	}
	data, f := r.readChecked(0, fruBlock)
	var header types.FRUCommonHeader
	if f != nil || header.Unpack(data) != nil || header.FormatVersion != types.FRUFormatVersion {
		return fruInfo{}, f
	}
	for _, part := range []struct {
		fruArea
		block uint8
	}{{productArea, header.ProductOffset8B}, {boardArea, header.BoardOffset8B}, {chassisArea, header.ChassisOffset8B}} {
		if part.block == 0 || found.vendor != "" && found.model != "" && found.serial != "" {
			continue
		}
		area, f := r.readArea(int(part.block) * fruBlock)
		if f != nil {
			return fruInfo{}, f
		}
		more := part.parse(area)
		found = fruInfo{cmp.Or(found.vendor, more.vendor), cmp.Or(found.model, more.model), cmp.Or(found.serial, more.serial)}
	}
	return found, nil
}

func (r *fruReader) readArea(offset int) ([]byte, *failure) {
	start, f := r.readBytes(offset, 2)
	if f != nil || len(start) < 2 {
		return nil, f
	}
	return r.readChecked(offset, int(start[1])*fruBlock)
}

// readChecked reads bytes that end in a checksum. Some FRUs were written with a wrong one, and read the same twice.
func (r *fruReader) readChecked(offset, count int) ([]byte, *failure) {
	data, f := r.readBytes(offset, count)
	if f != nil || protocol.Checksum(data) == 0 {
		return data, f
	}
	again, f := r.readBytes(offset, count)
	if f == nil && !bytes.Equal(data, again) {
		f = fail(driver.Temporary, "the BMC's FRU changed while it was being read")
	}
	return data, f
}

// readBytes stops at the end of the FRU.
func (r *fruReader) readBytes(offset, count int) (data []byte, f *failure) {
	count = min(count, r.size-offset)
	for count-len(data) >= r.unit {
		var part storage.ReadFRUDataResponse
		f := r.read(&storage.ReadFRUDataRequest{
			ReadOffset: uint16((offset + len(data)) / r.unit), ReadCount: uint8(min(count-len(data), r.chunk) / r.unit),
		}, &part)
		switch {
		case f != nil && storage.ReadFRUDataLength2Big(f.code) && r.chunk > fruBlock:
			r.chunk /= 2
		case f != nil:
			return nil, f
		case len(part.Data) == 0:
			return nil, rejection(types.CommandReadFRUData, types.CodeRequestedDataNotPresent)
		}
		data = append(data, part.Data[:min(len(part.Data), count-len(data))]...)
	}
	return data, nil
}
