package efi

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/u-root/u-root/pkg/efivarfs"

	"example.com/reeve/boot/agent/image"
)

// description marks the entries that Reeve has made, which are the only ones that it changes or removes.
const description = "Reeve root disk"

var (
	globalVariables = uuid.MustParse("8be4df61-93ca-11d2-aa0d-00e098032b8c")
	entryName       = regexp.MustCompile(`^Boot([0-9A-F]{4})$`)
)

// AddEntry has the firmware try a written disk's loader before any other disk. efivars is where efivarfs is mounted,
// and has no default. Most firmware finds a disk without an entry, so what goes wrong is only a warning, in a sentence.
func AddEntry(efivars string, loader image.Loader) (warning string) {
	variables, err := efivarfs.NewPath(efivars)
	if err == nil {
		err = nvram{variables}.add(loader)
	}
	switch {
	case err == nil:
		return ""
	case loader.FoundByDefault:
		return fmt.Sprintf("The root disk has no UEFI boot entry, so another disk may boot first: %v.", err)
	default:
		return fmt.Sprintf("The root disk has no UEFI boot entry, and its image needs one for %s: %v.", loader.Path, err)
	}
}

type nvram struct{ efivarfs.EFIVar }

func variable(name string) efivarfs.VariableDescriptor {
	return efivarfs.VariableDescriptor{Name: name, GUID: globalVariables}
}

func nameOf(number uint16) string { return fmt.Sprintf("Boot%04X", number) }

// add goes in an order in which a cut leaves nothing that the next install does not tidy up.
func (n nvram) add(loader image.Loader) error {
	wanted := entry{active, description, devicePath(loader)}
	entries, err := n.entries()
	if err != nil {
		return err
	}
	order, err := n.numbers("BootOrder")
	if err != nil {
		return err
	}
	// The agent came through the current entry, so that is the way to the network whatever it looks like.
	current, _ := n.numbers("BootCurrent")

	var own, fitting []uint16
	for _, number := range slices.Sorted(maps.Keys(entries)) {
		if entries[number].description == description {
			own = append(own, number)
		}
		if entries[number].boots() && entries[number].loads(loader) {
			fitting = append(fitting, number)
		}
	}
	chosen := slices.Concat(fitting, own, []uint16{freeNumber(entries, order)})[0]
	if len(fitting) == 0 {
		if err := n.set(nameOf(chosen), wanted.encode()); err != nil {
			return err
		}
	}

	order = slices.DeleteFunc(order, func(number uint16) bool { return number == chosen || slices.Contains(own, number) })
	place := slices.IndexFunc(order, func(number uint16) bool {
		return entries[number].mayStopBoot() && !slices.Contains(current, number)
	})
	if place < 0 {
		place = len(order)
	}
	var encoded []byte
	for _, number := range slices.Insert(order, place, chosen) {
		encoded = binary.LittleEndian.AppendUint16(encoded, number)
	}
	if err := n.set("BootOrder", encoded); err != nil {
		return err
	}
	for _, number := range own {
		if number != chosen {
			// It is out of the order, and harms nothing if it stays.
			_ = n.Remove(variable(nameOf(number)))
		}
	}
	return nil
}

func freeNumber(entries map[uint16]entry, order []uint16) uint16 {
	for number := uint16(0); ; number++ {
		if _, used := entries[number]; !used && !slices.Contains(order, number) {
			return number
		}
	}
}

func (n nvram) entries() (map[uint16]entry, error) {
	variables, err := n.List()
	if err != nil {
		return nil, fmt.Errorf("listing the variables: %w", err)
	}
	entries := map[uint16]entry{}
	for _, v := range variables {
		if match := entryName.FindStringSubmatch(v.Name); match != nil && v.GUID == globalVariables {
			number, _ := strconv.ParseUint(match[1], 16, 16)
			// One that cannot be read keeps its number and its place.
			_, data, _ := n.Get(v)
			entries[uint16(number)] = decodeEntry(data)
		}
	}
	return entries, nil
}

func (n nvram) numbers(name string) ([]uint16, error) {
	_, data, err := n.Get(variable(name))
	if err != nil && !errors.Is(err, efivarfs.ErrVarNotExist) {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	numbers := make([]uint16, len(data)/2)
	for i := range numbers {
		numbers[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return numbers, nil
}

// set spares the flash a write that would change nothing.
func (n nvram) set(name string, data []byte) error {
	if _, old, err := n.Get(variable(name)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	const attributes = efivarfs.AttributeNonVolatile | efivarfs.AttributeBootserviceAccess |
		efivarfs.AttributeRuntimeAccess
	if err := n.Set(variable(name), attributes, data); err != nil {
		return fmt.Errorf("the firmware refused %s: %w", name, err)
	}
	return nil
}
