package attribute

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Type is what an attribute holds.
type Type int

// The types.
const (
	String Type = iota
	Bool
	Number
	// Strings is a list in which neither order nor repeats count, and OrderedStrings one in which both do.
	Strings
	OrderedStrings
	StringMap
	// Blocks is a repeated block, each of which is named by its first attribute.
	Blocks
)

// Use says who sets an attribute, and what it means to leave it out.
type Use int

// The uses.
const (
	// Optional has its default when it is left out.
	Optional Use = iota
	Required
	// Kept stays as Reeve has it when it is left out, or empty.
	Kept
	// AtCreation counts only when the resource is created. A later change plans nothing.
	AtCreation
	ReadOnly
	// WriteOnly reaches neither plan nor state.
	WriteOnly
)

// Attribute is one attribute of a resource.
type Attribute struct {
	Name, Doc string
	Type      Type
	Use       Use
	// Default is the type's empty value unless it is set.
	Default tftypes.Value
	// Replaces says that a change replaces the resource.
	Replaces  bool
	Sensitive bool
	// Canonical gives the spelling by which a string, or each one of a list, is compared, or says what is wrong with it.
	// It is not asked about an empty string that stands for nothing.
	Canonical func(string) (string, error)
	// Follows names the attributes whose change leaves this one unknown until the apply, unless it is configured.
	Follows []string
	// Nested is the attributes of each of the Blocks.
	Nested Table
}

// Table is the attributes of a resource, or of a block.
type Table []Attribute

func (t Table) named(name string) *Attribute {
	return &t[slices.IndexFunc(t, func(a Attribute) bool { return a.Name == name })]
}

// DefaultValue is what an Optional attribute is when it is left out.
func (a *Attribute) DefaultValue() tftypes.Value {
	if a.Default.Type() != nil {
		return a.Default
	}
	switch a.Type {
	case String:
		return StringValue("")
	case Bool:
		return BoolValue(false)
	case Number:
		return NumberValue(0)
	case StringMap:
		return tftypes.NewValue(tftypes.Map{ElementType: tftypes.String}, map[string]tftypes.Value{})
	default:
		return StringsValue()
	}
}

func (a *Attribute) settable() bool { return a.Use != ReadOnly && a.Use != WriteOnly }
