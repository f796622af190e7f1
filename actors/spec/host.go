package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Limits on a host's registration.
const (
	MaxMACs          = 64
	MaxDPUs          = 8
	MaxBootAddresses = 64
)

// Host is what an operator has said about a host, checked and normalised.
type Host struct {
	// MACs is empty until they have been learned, for a host that was registered without any.
	MACs   []MAC    `json:"macs"`
	Labels Labels   `json:"labels,omitempty"`
	BMC    Endpoint `json:"bmc"`
	DPUs   []DPU    `json:"dpus,omitempty"`
	// BootAddresses, when there are any, are the only sources of this host's boot requests.
	BootAddresses    []netip.Prefix `json:"bootAddresses,omitempty"`
	UnmanagedNetwork bool           `json:"unmanagedNetwork,omitzero"`
	// Pool is empty for [DefaultPool], as it is in every host that 0.1.0 has stored.
	Pool string `json:"pool,omitzero"`
}

// DefaultPool is the pool of a host, and the only one of a tenant, until an operator sets another.
const DefaultPool = "default"

// PoolName is never empty.
func (s *Host) PoolName() string { return cmp.Or(s.Pool, DefaultPool) }

// DPU is a card in a host that has a BMC of its own.
type DPU struct {
	Name string   `json:"name"`
	BMC  Endpoint `json:"bmc"`
}

// Endpoint gives one of the host's BMCs.
func (s *Host) Endpoint(target Target) Endpoint {
	if target == HostTarget {
		return s.BMC
	}
	return s.DPUs[target-1].BMC
}

// WithPassword gives a copy in which one BMC has another password.
func (s Host) WithPassword(target Target, password Secret) *Host {
	if target == HostTarget {
		s.BMC.Password = password
	} else {
		s.DPUs = slices.Clone(s.DPUs)
		s.DPUs[target-1].BMC.Password = password
	}
	return &s
}

// Targets is how many BMCs the host has.
func (s *Host) Targets() Target { return Target(1 + len(s.DPUs)) }

// SameDPUs says whether each [Target] means the same DPU in both.
func (s *Host) SameDPUs(other *Host) bool {
	return slices.EqualFunc(s.DPUs, other.DPUs, func(a, b DPU) bool { return a.Name == b.Name })
}

func (s *Host) AllTargets() TargetSet { return 1<<s.Targets() - 1 }

// DPUName is empty for the host's own BMC.
func (s *Host) DPUName(target Target) string {
	if target == HostTarget || target >= s.Targets() {
		return ""
	}
	return s.DPUs[target-1].Name
}

// TargetOf is the reverse of [Host.DPUName].
func (s *Host) TargetOf(dpu string) (target Target, found bool) {
	i := slices.IndexFunc(s.DPUs, func(other DPU) bool { return other.Name == dpu })
	return Target(i + 1), dpu == "" || i >= 0
}

func (s *Host) TargetName(target Target) string {
	return cmp.Or(s.DPUName(target), "the host")
}

func (s *Host) BMCName(target Target) string {
	if dpu := s.DPUName(target); dpu != "" {
		return "the BMC of " + dpu
	}
	return "the host's BMC"
}

func (s *Host) BootsFrom(source netip.Addr) bool {
	source = source.Unmap().WithZone("")
	return len(s.BootAddresses) == 0 ||
		slices.ContainsFunc(s.BootAddresses, func(p netip.Prefix) bool { return p.Contains(source) })
}

// HostFields is a registration, or a change to one, as it was typed.
type HostFields struct {
	MACs      Optional[[]string]
	Labels    Optional[Labels]
	LabelEdit LabelEdit
	BMC       EndpointFields
	// DPUs replaces the list, unless KeepOtherDPUs. A DPU that keeps its name keeps the fields that are not given.
	DPUs              Optional[[]DPUFields]
	KeepOtherDPUs     bool
	RemoveDPUs        []string
	BootAddresses     Optional[[]string]
	UnmanagedNetwork  Optional[bool]
	Pool              Optional[string]
	Maintenance       Optional[bool]
	MaintenanceReason Optional[string]
	DesiredPower      Optional[DesiredPower]
}

// MaxReasonBytes bounds an operator's reason for maintenance or a lock.
const MaxReasonBytes = 500

// Reason is the reason for maintenance, without space around it.
func (f *HostFields) Reason() Optional[string] {
	return Optional[string]{Set: f.MaintenanceReason.Set, Value: strings.TrimSpace(f.MaintenanceReason.Value)}
}

// WantedMaintenance takes a reason alone to ask for maintenance.
func (f *HostFields) WantedMaintenance() Optional[bool] {
	if !f.Maintenance.Set && f.Reason().Value != "" {
		return Some(true)
	}
	return f.Maintenance
}

// CheckReason accepts one line of text.
func CheckReason(field, reason string) *RequestError {
	if len(reason) > MaxReasonBytes || !IsPrintable(reason) {
		return Invalid(field, fmt.Sprintf("must be one line of at most %d bytes", MaxReasonBytes))
	}
	return nil
}

// DPUFields is a DPU as it was typed. Without a name it gets one from nameDPUs.
type DPUFields struct {
	Name string
	BMC  EndpointFields
}

// DPUsOver gives the list that the fields make of a host's DPUs, to which dpus[N] in a refusal points.
func (f *HostFields) DPUsOver(current []DPU) []DPUFields {
	if !f.KeepOtherDPUs {
		return f.DPUs.Value
	}
	var dpus []DPUFields
	for _, dpu := range current {
		dpus = append(dpus, DPUFields{Name: dpu.Name})
	}
	for _, dpu := range f.DPUs.Value {
		if i := slices.IndexFunc(current, func(known DPU) bool { return known.Name == dpu.Name }); i >= 0 {
			dpus[i] = dpu
		} else {
			dpus = append(dpus, dpu)
		}
	}
	return dpus
}

// With gives the spec that the fields make of this one, and all that is wrong with them.
func (s Host) With(fields HostFields) (*Host, []*RequestError) {
	var errs errorList
	if len(fields.MACs.Value) > 0 || fields.MACs.Set && len(s.MACs) > 0 {
		s.MACs = parseMACs(fields.MACs.Value, &errs)
	}
	labels, err := fields.LabelEdit.Over(fields.Labels.Or(s.Labels))
	s.Labels = labels
	errs.add(cmp.Or(err, labels.Check("labels")))
	s.BMC = s.BMC.with("bmc", fields.BMC, &errs)
	s.DPUs = slices.DeleteFunc(slices.Clone(s.DPUs), func(dpu DPU) bool {
		return slices.Contains(fields.RemoveDPUs, dpu.Name)
	})
	if fields.DPUs.Set {
		s.DPUs = parseDPUs(s.DPUs, fields.DPUsOver(s.DPUs), &errs)
	}
	if fields.BootAddresses.Set {
		s.BootAddresses = parseBootAddresses(fields.BootAddresses.Value, &errs)
	}
	s.UnmanagedNetwork = fields.UnmanagedNetwork.Or(s.UnmanagedNetwork)
	if s.Pool = fields.Pool.Or(s.Pool); s.Pool == DefaultPool {
		s.Pool = ""
	}
	errs.add(CheckName("pool", s.PoolName()))
	errs.add(CheckReason("maintenanceReason", fields.Reason().Value))
	if fields.Reason().Value != "" && !fields.WantedMaintenance().Value {
		errs.add(Invalid("maintenanceReason", "goes only with maintenance, which is false here"))
	}
	if fields.DesiredPower.Set {
		errs.add(fields.DesiredPower.Value.check())
	}
	if len(errs) == 0 {
		errs.add(s.checkDistinctBMCs())
	}
	return &s, errs
}

type errorList []*RequestError

func (l *errorList) add(err *RequestError) {
	if err != nil {
		*l = append(*l, err)
	}
}

func parseMACs(texts []string, errs *errorList) []MAC {
	if len(texts) == 0 || len(texts) > MaxMACs {
		errs.add(Invalid("macs", fmt.Sprintf("must list 1 to %d addresses: those of the interfaces that the host boots from",
			MaxMACs)))
		return nil
	}
	macs := make([]MAC, 0, len(texts))
	for i, text := range texts {
		mac, err := ParseMAC(text)
		switch {
		case err != nil:
			errs.add(Invalid(fmt.Sprintf("macs[%d]", i), Quoted(text)+" "+err.Error()))
		case slices.Contains(macs, mac):
			errs.add(Invalid(fmt.Sprintf("macs[%d]", i), string(mac)+" is listed twice"))
		default:
			macs = append(macs, mac)
		}
	}
	return macs
}

func parseDPUs(current []DPU, typed []DPUFields, errs *errorList) []DPU {
	if len(typed) > MaxDPUs {
		errs.add(Invalid("dpus", fmt.Sprintf("has %d entries, and the limit is %d", len(typed), MaxDPUs)))
		return nil
	}
	var dpus []DPU
	for i, fields := range nameDPUs(typed) {
		field := fmt.Sprintf("dpus[%d]", i)
		dpu := DPU{Name: fields.Name}
		named := func(other DPU) bool { return other.Name == dpu.Name }
		errs.add(CheckName(field+".name", dpu.Name))
		if slices.ContainsFunc(dpus, named) {
			errs.add(Invalid(field+".name", Quoted(dpu.Name)+" is listed twice"))
		}
		if known := slices.IndexFunc(current, named); known >= 0 {
			dpu.BMC = current[known].BMC
		}
		dpu.BMC = dpu.BMC.with(field+".bmc", fields.BMC, errs)
		errs.add(checkDPUsBMC(field+".bmc", dpu.BMC))
		dpus = append(dpus, dpu)
	}
	return dpus
}

// nameDPUs calls a DPU without a name after its place in the list or, where that name is taken, by the first free one.
func nameDPUs(typed []DPUFields) []DPUFields {
	dpus := slices.Clone(typed)
	taken := func(name string) bool {
		return slices.ContainsFunc(dpus, func(dpu DPUFields) bool { return dpu.Name == name })
	}
	for i := range dpus {
		if dpus[i].Name != "" {
			continue
		}
		name := fmt.Sprintf("dpu%d", i)
		for n := 0; taken(name); n++ {
			name = fmt.Sprintf("dpu%d", n)
		}
		dpus[i].Name = name
	}
	return dpus
}

func parseBootAddresses(texts []string, errs *errorList) []netip.Prefix {
	if len(texts) > MaxBootAddresses {
		errs.add(Invalid("bootAddresses", fmt.Sprintf("has %d entries, and the limit is %d", len(texts), MaxBootAddresses)))
		return nil
	}
	var prefixes []netip.Prefix
	for i, text := range texts {
		prefix, err := ParseBootAddress(text)
		if err != nil {
			errs.add(Invalid(fmt.Sprintf("bootAddresses[%d]", i), err.Error()))
		}
		prefixes = append(prefixes, prefix)
	}
	return prefixes
}

// ParseBootAddress takes an IP address, or a range of them.
func ParseBootAddress(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	prefix, err := netip.ParsePrefix(text)
	if address, notSingle := netip.ParseAddr(text); notSingle == nil {
		prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
	}
	if err != nil {
		return prefix, errors.New(Quoted(text) + " is neither an IP address nor a range such as 198.51.100.0/24")
	}
	return prefix.Masked(), nil
}

func (s *Host) checkDistinctBMCs() *RequestError {
	for target := Target(1); target < s.Targets(); target++ {
		for earlier := range target {
			if s.Endpoint(target).SameSystem(s.Endpoint(earlier)) {
				return Invalid(EndpointField(target)+".address",
					"is also the BMC of "+s.TargetName(earlier)+"; each DPU has its own")
			}
		}
	}
	return nil
}

func EndpointField(target Target) string {
	if target == HostTarget {
		return "bmc"
	}
	return fmt.Sprintf("dpus[%d].bmc", target-1)
}
