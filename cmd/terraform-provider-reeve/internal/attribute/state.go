package attribute

import "github.com/hashicorp/terraform-plugin-go/tftypes"

// Refreshed is the state after a read. It keeps the prior spelling of whatever has not changed.
func (t Table) Refreshed(prior, current tftypes.Value) tftypes.Value {
	if prior.IsNull() {
		prior = current
	}
	return t.combine(prior, current, func(a *Attribute, was, is tftypes.Value) tftypes.Value {
		switch {
		case a.Use == WriteOnly:
			return tftypes.NewValue(is.Type(), nil)
		case a.Type == Blocks:
			return mapBlocks(is, func(i int, block tftypes.Value) tftypes.Value {
				return a.Nested.Refreshed(a.Nested.blockLike(was, i, block), block)
			})
		case !was.IsNull() && a.same(was, is):
			return was
		}
		return a.orEmpty(is)
	})
}

// Applied is the state after a create or an update: the plan, and what Reeve has wherever that was unknown.
func (t Table) Applied(planned, current tftypes.Value) tftypes.Value {
	return t.combine(planned, current, func(a *Attribute, wanted, is tftypes.Value) tftypes.Value {
		switch {
		case a.Type == Blocks:
			return mapBlocks(wanted, func(i int, block tftypes.Value) tftypes.Value {
				return a.Nested.Applied(block, a.Nested.blockLike(is, i, block))
			})
		case wanted.IsKnown():
			return wanted
		}
		return a.orEmpty(is)
	})
}

// Wanted is what to send to Reeve: the plan, with the configured text of whatever it does not hold itself.
func (t Table) Wanted(planned, config tftypes.Value) tftypes.Value {
	return t.combine(planned, config, func(a *Attribute, wanted, configured tftypes.Value) tftypes.Value {
		switch {
		case a.Type == Blocks:
			return mapBlocks(wanted, func(i int, block tftypes.Value) tftypes.Value {
				return a.Nested.Wanted(block, a.Nested.blockLike(configured, i, block))
			})
		case !configured.IsNull() && (a.Use == WriteOnly || a.same(wanted, configured)):
			return configured
		}
		return wanted
	})
}

// combine makes an object of two, the second of which may be null. What the table does not list is the first's.
func (t Table) combine(
	first, second tftypes.Value, choose func(a *Attribute, first, second tftypes.Value) tftypes.Value,
) tftypes.Value {
	combined, others := entries(first), entries(second)
	for _, a := range t {
		other, found := others[a.Name]
		if !found {
			other = tftypes.NewValue(combined[a.Name].Type(), nil)
		}
		combined[a.Name] = choose(&a, combined[a.Name], other)
	}
	return tftypes.NewValue(first.Type(), combined)
}

// orEmpty makes an empty list or map of Go's nil.
func (a *Attribute) orEmpty(value tftypes.Value) tftypes.Value {
	switch {
	case !value.IsNull():
	case a.Type == StringMap:
		return tftypes.NewValue(value.Type(), map[string]tftypes.Value{})
	case a.Type == Strings || a.Type == OrderedStrings:
		return StringsValue()
	}
	return value
}
