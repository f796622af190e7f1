package lifecycle

import (
	"slices"
	"strings"
)

// sameSerial allows for the BMCs and controllers that cut a long serial short.
func sameSerial(a, b string) bool {
	const shortestCut = 8
	n := min(len(a), len(b))
	return n > 0 && strings.EqualFold(a[:n], b[:n]) && (len(a) == len(b) || n >= shortestCut)
}

// matchSerials says of each wanted serial whether it is among the erased ones, and whether an erased disk is left that
// has no wanted serial. The namespaces of one drive share a serial, and count as one. Where either side has no serial,
// only their numbers can be compared.
func matchSerials(wanted, erased []string) (reached []bool, unexplained bool) {
	equal := func(a, b string) bool { return a != "" && strings.EqualFold(a, b) }
	reached, spare := make([]bool, len(wanted)), slices.Clone(erased)
	pair := func(fits func(want, have string) bool) {
		for i, want := range wanted {
			j := slices.IndexFunc(spare, func(have string) bool { return fits(want, have) })
			if reached[i] || j < 0 {
				continue
			}
			taken := spare[j]
			spare = slices.DeleteFunc(slices.Delete(spare, j, j+1), func(have string) bool { return equal(have, taken) })
			for k := range wanted {
				reached[k] = reached[k] || k == i || equal(wanted[k], want)
			}
		}
	}
	pair(equal)
	pair(sameSerial)
	unexplained = len(spare) > 0
	pair(func(want, have string) bool { return want != "" && have == "" })
	pair(func(want, _ string) bool { return want == "" })
	return reached, unexplained
}
