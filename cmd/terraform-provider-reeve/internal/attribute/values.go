package attribute

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The defaults of attributes for which no value is a meaning of its own.
var (
	NullBool   = tftypes.NewValue(tftypes.Bool, nil)
	NullNumber = tftypes.NewValue(tftypes.Number, nil)
)

// StringValue makes a default.
func StringValue(value string) tftypes.Value { return tftypes.NewValue(tftypes.String, value) }

// BoolValue makes a default.
func BoolValue(value bool) tftypes.Value { return tftypes.NewValue(tftypes.Bool, value) }

// NumberValue makes a default.
func NumberValue(value int) tftypes.Value { return tftypes.NewValue(tftypes.Number, value) }

// StringsValue makes a default.
func StringsValue(values ...string) tftypes.Value {
	elements := []tftypes.Value{}
	for _, value := range values {
		elements = append(elements, StringValue(value))
	}
	return tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, elements)
}

// as gives the zero value for one that is null or unknown. The schema has settled the type.
func as[T string | []tftypes.Value | map[string]tftypes.Value](value tftypes.Value) (content T) {
	if value.IsKnown() && !value.IsNull() {
		_ = value.As(&content)
	}
	return content
}

// entries is a copy of an object's attributes, or a map's elements.
func entries(value tftypes.Value) map[string]tftypes.Value {
	return maps.Clone(as[map[string]tftypes.Value](value))
}

func elements(list tftypes.Value) []tftypes.Value { return as[[]tftypes.Value](list) }

// Known says whether some of an object's attributes are known. One that is left out is.
func Known(object tftypes.Value, names ...string) bool { return known(entries(object), names) }

func known(values map[string]tftypes.Value, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !values[name].IsFullyKnown() })
}

func unknown(like tftypes.Value) tftypes.Value {
	return tftypes.NewValue(like.Type(), tftypes.UnknownValue)
}

// mapBlocks makes a list of blocks from another, one for one.
func mapBlocks(list tftypes.Value, change func(i int, block tftypes.Value) tftypes.Value) tftypes.Value {
	if !list.IsKnown() {
		return list
	}
	blocks := []tftypes.Value{}
	for i, block := range elements(list) {
		blocks = append(blocks, change(i, block))
	}
	return tftypes.NewValue(list.Type(), blocks)
}

// blockLike gives the block of a list that has the place and the name of another, or else null.
func (t Table) blockLike(list tftypes.Value, i int, other tftypes.Value) tftypes.Value {
	name := t[0].Name
	if blocks := elements(list); i < len(blocks) && entries(blocks[i])[name].Equal(entries(other)[name]) {
		return blocks[i]
	}
	return tftypes.NewValue(other.Type(), nil)
}
