package sim

// front is the BMC that takes requests for b's system: b itself, outside a shared chassis.
func (b *BMC) front() *BMC {
	if b.chassis != nil {
		return b.chassis
	}
	return b
}

// systems gives b, and those for which it answers.
func (b *BMC) systems() []*BMC { return append([]*BMC{b}, b.guests...) }

func (m *Machine) joinChassis(front *BMC) {
	m.mu = front.m.mu
	m.mu.Lock()
	defer m.mu.Unlock()
	m.bmc.chassis, front.guests = front, append(front.guests, m.bmc)
}

func (m *Machine) sharesBMC() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.bmc.front().guests) > 0
}
