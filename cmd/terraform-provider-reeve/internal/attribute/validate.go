package attribute

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Validate refuses what has no canonical spelling. Left to the apply, a replacement would find it after its destroy.
func (t Table) Validate(config tftypes.Value, at path.Path, diags *diag.Diagnostics) {
	values := entries(config)
	for _, a := range t {
		value, at := values[a.Name], at.AtName(a.Name)
		switch a.Type {
		case Blocks:
			for i, block := range elements(value) {
				if block.IsKnown() {
					a.Nested.Validate(block, at.AtListIndex(i), diags)
				}
			}
		case Strings, OrderedStrings:
			for i, element := range elements(value) {
				a.validate(element, at.AtListIndex(i), diags)
			}
		case String:
			if a.Use == Required || as[string](value) != "" {
				a.validate(value, at, diags)
			}
		default:
		}
	}
}

func (a *Attribute) validate(value tftypes.Value, at path.Path, diags *diag.Diagnostics) {
	if a.Canonical == nil || !value.IsKnown() {
		return
	}
	if _, err := a.Canonical(as[string](value)); err != nil {
		diags.AddAttributeError(at, "Invalid "+a.Name, at.String()+": "+err.Error())
	}
}
