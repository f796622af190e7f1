package attribute

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Plan is the plan for one resource, which its own rules may still adjust.
type Plan struct {
	table                  Table
	objectType             tftypes.Type
	prior, config, planned map[string]tftypes.Value
	forced                 []string
}

// Plan works out what a configuration makes of the prior state, which is null for a new resource.
func (t Table) Plan(prior, config tftypes.Value) *Plan {
	p := &Plan{
		table: t, objectType: config.Type(), prior: entries(prior), config: entries(config), planned: entries(config),
	}
	for _, a := range t {
		p.planned[a.Name] = p.valueOf(&a)
	}
	for _, a := range t {
		if p.config[a.Name].IsNull() && slices.ContainsFunc(a.Follows, p.Changes) {
			p.LeaveUnknown(a.Name)
		}
	}
	return p
}

func (p *Plan) valueOf(a *Attribute) tftypes.Value {
	configured := p.config[a.Name]
	was, exists := p.prior[a.Name]
	switch {
	case a.Type == Blocks:
		return mapBlocks(configured, func(i int, block tftypes.Value) tftypes.Value {
			if !block.IsKnown() {
				return block
			}
			return a.Nested.Plan(a.Nested.blockLike(was, i, block), block).Value()
		})
	case a.Use == WriteOnly:
		return tftypes.NewValue(configured.Type(), nil)
	case configured.IsNull() && (a.Use == Kept || a.Use == ReadOnly):
		if exists {
			return was
		}
		return unknown(configured)
	case configured.IsNull():
		configured = a.DefaultValue()
	}
	empty := a.Type != Bool && a.same(configured, a.DefaultValue())
	if exists && !was.IsNull() && (a.same(configured, was) || a.Use == AtCreation || a.Use == Kept && empty) {
		return was
	}
	return configured
}

// Keep plans no change of some attributes, whatever they are configured to be, once that is known.
func (p *Plan) Keep(names ...string) {
	for _, name := range names {
		if p.config[name].IsFullyKnown() {
			p.planned[name] = p.prior[name]
		}
	}
}

// Knows says whether the configuration of some attributes is known by now.
func (p *Plan) Knows(names ...string) bool { return known(p.config, names) }

// Settle plans a string that would otherwise be unknown until the apply.
func (p *Plan) Settle(name, value string) {
	if !p.planned[name].IsKnown() {
		p.planned[name] = StringValue(value)
	}
}

// LeaveUnknown has the apply decide some attributes that are not configured.
func (p *Plan) LeaveUnknown(names ...string) {
	for _, name := range names {
		p.planned[name] = unknown(p.planned[name])
	}
}

// ReplaceFor replaces the resource, and shows a read-only attribute as the cause.
func (p *Plan) ReplaceFor(name string) {
	p.LeaveUnknown(name)
	p.forced = append(p.forced, name)
}

// Changes says whether an attribute of an existing resource may change.
func (p *Plan) Changes(name string) bool {
	return p.prior != nil && !p.table.named(name).same(p.planned[name], p.prior[name])
}

// Replacing names the attributes for which the resource must be replaced.
func (p *Plan) Replacing() []string {
	names := slices.Clone(p.forced)
	for _, a := range p.table {
		if a.Replaces && p.Changes(a.Name) {
			names = append(names, a.Name)
		}
	}
	return names
}

// Value is the planned state. What the table does not list is as it is configured.
func (p *Plan) Value() tftypes.Value { return tftypes.NewValue(p.objectType, p.planned) }
