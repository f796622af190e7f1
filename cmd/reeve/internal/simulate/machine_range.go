package simulate

import (
	"fmt"
	"strconv"
)

// machineRangePattern is the optional @N[-M] at the end of a flag's value.
const machineRangePattern = `(?:@(?:sim-)?(\d{1,9})(?:-(\d{1,9}))?)?`

// machineRange is the simulated machines that a flag is for.
type machineRange struct{ from, to int }

func (r machineRange) has(number int) bool { return r.from <= number && number <= r.to }

// parseRange takes the two groups of machineRangePattern. Without them, the range is every machine.
func (s *simulation) parseRange(from, to string) (machineRange, error) {
	last := s.first + s.machines - 1
	r := machineRange{numberOr(from, s.first), numberOr(to, numberOr(from, last))}
	if r.from < s.first || r.to > last || r.from > r.to {
		return machineRange{}, fmt.Errorf("the machines are numbered from %d to %d", s.first, last)
	}
	return r, nil
}

func numberOr(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}
