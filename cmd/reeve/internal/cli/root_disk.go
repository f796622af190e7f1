package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/reeve/api/wire"
)

// readRootDisk is nil without --root-disk.
func (s *session) readRootDisk() (*wire.RootDisk, error) {
	if !s.given("root-disk") {
		return nil, nil
	}
	given := *s.cmd.Flag("root-disk").Value.(*pairsFlag)
	var hints wire.RootDisk
	var seen []string
	for _, key := range slices.Sorted(maps.Keys(given)) {
		hint, value := strings.ToLower(strings.ReplaceAll(key, "-", "")), strings.TrimSpace(given[key])
		switch {
		case value == "":
			// An unset shell variable must not leave the choice of disk to Reeve.
			return nil, usagef("--root-disk: %s has no value", key)
		case slices.Contains(seen, hint):
			return nil, usagef("--root-disk: %s is given twice", key)
		case strings.Contains(value, ","):
			return nil, usagef("--root-disk: write each hint as KEY=VALUE, with commas only between them")
		}
		if err := setHint(&hints, hint, key, value); err != nil {
			return nil, err
		}
		seen = append(seen, hint)
	}
	return &hints, nil
}

func setHint(hints *wire.RootDisk, hint, key, value string) (err error) {
	switch hint {
	case "serial":
		hints.Serial = value
	case "wwn":
		hints.WWN = value
	case "model":
		hints.Model = value
	case "mingib":
		if hints.MinGiB, err = strconv.Atoi(value); err != nil || hints.MinGiB <= 0 {
			return usagef("--root-disk: minGiB must be a whole number of GiB above zero, such as 400, and not %q", value)
		}
	case "rotational":
		spins, err := strconv.ParseBool(value)
		if err != nil {
			return usagef("--root-disk: rotational must be true or false, and not %q", value)
		}
		hints.Rotational = &spins
	default:
		return usagef("--root-disk: %q is none of serial, wwn, model, minGiB and rotational", key)
	}
	return nil
}

func rootDiskInWords(hints wire.RootDisk) string {
	rotational := ""
	if hints.Rotational != nil {
		rotational = "rotational=" + strconv.FormatBool(*hints.Rotational)
	}
	return join(",", when(hints.Serial != "", "serial="+hints.Serial), when(hints.WWN != "", "wwn="+hints.WWN),
		when(hints.Model != "", "model="+hints.Model), when(hints.MinGiB > 0, "minGiB="+number(hints.MinGiB)), rotational)
}
