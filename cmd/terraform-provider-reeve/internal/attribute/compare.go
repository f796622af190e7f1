package attribute

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"golang.org/x/text/unicode/norm"
)

// same says whether Reeve would make the same of two values.
func (a *Attribute) same(x, y tftypes.Value) bool {
	if a.Type == Blocks {
		return x.IsKnown() && y.IsKnown() && slices.EqualFunc(elements(x), elements(y), a.Nested.same)
	}
	if !x.IsFullyKnown() || !y.IsFullyKnown() {
		return false
	}
	switch a.Type {
	case String:
		return a.sameString(x, y)
	case Strings:
		return slices.Equal(a.sortedStrings(x), a.sortedStrings(y))
	case OrderedStrings:
		return slices.EqualFunc(elements(x), elements(y), a.sameString)
	case StringMap:
		return maps.EqualFunc(entries(x), entries(y), a.sameString)
	default:
		return x.Equal(y)
	}
}

func (t Table) same(x, y tftypes.Value) bool {
	xs, ys := entries(x), entries(y)
	return xs != nil && ys != nil &&
		!slices.ContainsFunc(t, func(a Attribute) bool { return a.settable() && !a.same(xs[a.Name], ys[a.Name]) })
}

func (a *Attribute) sameString(x, y tftypes.Value) bool { return a.canonical(x) == a.canonical(y) }

func (a *Attribute) sortedStrings(list tftypes.Value) (texts []string) {
	for _, element := range elements(list) {
		texts = append(texts, a.canonical(element))
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (a *Attribute) canonical(value tftypes.Value) string {
	// Terraform holds every string in this form, and Reeve holds what it was sent.
	text := norm.NFC.String(as[string](value))
	if a.Canonical != nil && text != "" {
		if canonical, err := a.Canonical(text); err == nil {
			return canonical
		}
	}
	return text
}

// Pending names the attributes that a plan changes, and that Reeve does not have so yet.
func (t Table) Pending(prior, planned, current tftypes.Value) []string {
	return t.where(prior, planned, current, func(a *Attribute, was, wanted, is tftypes.Value) bool {
		return wanted.IsKnown() && !a.same(was, wanted) && !a.same(is, wanted)
	})
}

// Overtaken names the attributes that someone else has changed since the plan was made, and that it would overwrite.
func (t Table) Overtaken(prior, planned, current tftypes.Value) []string {
	return t.where(prior, planned, current, func(a *Attribute, was, wanted, is tftypes.Value) bool {
		leftAlone := a.Replaces || (a.Use == Kept || a.Use == AtCreation) && a.same(was, wanted)
		return !leftAlone && !a.same(is, was) && !a.same(is, wanted)
	})
}

func (t Table) where(
	prior, planned, current tftypes.Value, holds func(a *Attribute, was, wanted, is tftypes.Value) bool,
) (names []string) {
	was, wanted, is := entries(prior), entries(planned), entries(current)
	for _, a := range t {
		if a.settable() && holds(&a, was[a.Name], wanted[a.Name], is[a.Name]) {
			names = append(names, a.Name)
		}
	}
	return names
}
