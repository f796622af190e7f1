package bmccheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
)

// checkedFact is a line of a check's report. Further lines of one list have no name.
type checkedFact struct{ name, value string }

func checkedFacts(facts driver.Facts) []checkedFact {
	const unknown = "unknown"
	rows := []checkedFact{
		{"CPUs", cmp.Or(unlessZero("%d", facts.CPUs), unknown)},
		{"Cores", cmp.Or(unlessZero("%d", facts.Cores), unknown)},
		{"CPU model", cmp.Or(facts.CPUModel, unknown)},
		{"Architecture", cmp.Or(facts.Arch, unknown)},
		{"Memory", cmp.Or(unlessZero("%.6g GiB", float64(facts.MemoryMiB)/1024), unknown)},
	}
	rows = append(rows, checkedParts("GPUs", facts.GPUs, func(g driver.GPU) []string {
		return []string{g.ID, g.Model, unlessZero("%.0f GiB", float64(g.MemoryMiB)/1024), g.Serial}
	})...)
	rows = append(rows, checkedParts("Disks", facts.Disks, func(d driver.DiskFacts) []string {
		return []string{d.Name, d.Model, unlessZero("%.0f GB", float64(d.Bytes)/1e9), string(d.Media), d.Serial}
	})...)
	return append(rows, checkedParts("NICs", facts.NICs, func(n driver.NIC) []string {
		return []string{n.Name, string(n.MAC), n.Model, unlessZero("%d Mb/s", n.SpeedMbps)}
	})...)
}

// checkedParts gives the number of parts, and then a line for each.
func checkedParts[T any](name string, parts []T, describe func(T) []string) []checkedFact {
	if parts == nil {
		return []checkedFact{{name, "unknown"}}
	}
	rows := []checkedFact{{name, cmp.Or(unlessZero("%d", len(parts)), "none")}}
	for _, part := range parts {
		known := slices.DeleteFunc(describe(part), func(detail string) bool { return detail == "" })
		rows = append(rows, checkedFact{value: strings.Join(known, ", ")})
	}
	return rows
}

func unlessZero[N int | float64](format string, number N) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprintf(format, number)
}
