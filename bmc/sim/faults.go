package sim

import (
	"fmt"
	"slices"
)

// Faults lists every fault.
func Faults() []FaultInfo { return slices.Clone(catalogue) }

// ParseFault finds a fault by its name.
func ParseFault(name string) (FaultInfo, error) {
	for _, info := range catalogue {
		if string(info.Fault) == name {
			return info, nil
		}
	}
	return FaultInfo{}, fmt.Errorf("there is no fault named %q", name)
}

// faultSet holds the faults of one BMC. That of the host's BMC holds the machine's too.
type faultSet map[Fault]*faultCount

type faultCount struct{ left, struck int }

// has is for faults that are a lasting manner rather than an event.
func (s faultSet) has(fault Fault) bool { return s[fault] != nil && s[fault].left != 0 }

// strikes uses up one occurrence of fault, if there is one.
func (s faultSet) strikes(fault Fault) bool {
	if !s.has(fault) {
		return false
	}
	s[fault].struck++
	if s[fault].left != Always {
		s[fault].left--
	}
	return true
}

// turn tells which of a fault's forms comes next, or -1 if it is off.
func (s faultSet) turn(fault Fault, forms int) int {
	if !s.has(fault) {
		return -1
	}
	return s[fault].struck % forms
}

// Inject switches faults on in the machine and all its BMCs, each for its usual number of times.
func (m *Machine) Inject(faults ...Fault) {
	for _, b := range m.bmcs() {
		b.Inject(faults...)
	}
}

// InjectTimes switches a fault on for its next occurrences, or [Always].
func (m *Machine) InjectTimes(fault Fault, times int) {
	for _, b := range m.bmcs() {
		b.InjectTimes(fault, times)
	}
}

// Clear switches a fault off in the machine and all its BMCs.
func (m *Machine) Clear(fault Fault) { m.InjectTimes(fault, 0) }

// Inject is [Machine.Inject] for this BMC alone. It panics on a fault that does not exist.
func (b *BMC) Inject(faults ...Fault) {
	for _, fault := range faults {
		info, err := ParseFault(string(fault))
		if err != nil {
			panic(err)
		}
		b.InjectTimes(fault, info.Times)
	}
}

// InjectTimes is [Machine.InjectTimes] for this BMC alone; zero times clears the fault.
func (b *BMC) InjectTimes(fault Fault, times int) {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	if b.faults == nil {
		b.faults = faultSet{}
	}
	b.faults[fault] = &faultCount{left: times}
	switch {
	case fault == SushyTools:
		for _, part := range sushyToolsFaults {
			b.faults[part] = &faultCount{left: times}
		}
	case fault == DPUOtherPassword && b.isDPU():
		// A change of password ends every session.
		b.endSessions()
	case fault == SerialFlood:
		b.m.wakeSOL()
	}
}

// Pending reports whether a fault is still switched on, so a test can tell that a passing one struck.
func (b *BMC) Pending(fault Fault) bool {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	return b.faults.has(fault)
}
