package spec

import "math/bits"

// Target is one of a host's BMCs: its own, or from 1 on its DPUs'.
type Target int

// HostTarget is the host's own BMC.
const HostTarget Target = 0

// TargetSet is a set of a host's BMCs.
type TargetSet uint16

func (s TargetSet) Has(target Target) bool          { return s&(1<<target) != 0 }
func (s TargetSet) With(target Target) TargetSet    { return s | 1<<target }
func (s TargetSet) Without(target Target) TargetSet { return s &^ (1 << target) }
func (s TargetSet) First() Target                   { return Target(bits.TrailingZeros16(uint16(s))) }
