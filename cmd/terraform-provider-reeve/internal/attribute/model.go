package attribute

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Decode reads the table's attributes into a struct with a tfsdk tag for each. What is null or unknown is zero there.
func Decode[Model any](ctx context.Context, t Table, object tftypes.Value, diags *diag.Diagnostics) (model Model) {
	objectType, all, listed := t.objectType(), entries(object), map[string]tftypes.Value{}
	for _, a := range t {
		listed[a.Name] = all[a.Name]
	}
	value, err := objectType.ValueFromTerraform(ctx, tftypes.NewValue(objectType.TerraformType(ctx), listed))
	if err != nil {
		diags.AddError("The provider cannot read its own attributes", err.Error())
		return model
	}
	diags.Append(value.(types.Object).As(ctx, &model,
		basetypes.ObjectAsOptions{UnhandledNullAsEmpty: true, UnhandledUnknownAsEmpty: true})...)
	return model
}

// Encode is the reverse of [Decode]. It gives only the table's attributes.
func Encode[Model any](ctx context.Context, t Table, model Model, diags *diag.Diagnostics) tftypes.Value {
	object, problems := types.ObjectValueFrom(ctx, t.objectType().AttrTypes, model)
	diags.Append(problems...)
	value, err := object.ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("The provider cannot write its own attributes", err.Error())
	}
	return value
}

// Blank is an object of a type with all its attributes null.
func Blank(objectType tftypes.Object) tftypes.Value {
	nulls := map[string]tftypes.Value{}
	for name, attributeType := range objectType.AttributeTypes {
		nulls[name] = tftypes.NewValue(attributeType, nil)
	}
	return tftypes.NewValue(objectType, nulls)
}

func (t Table) objectType() types.ObjectType {
	attributeTypes := map[string]attr.Type{}
	attributes, blocks := t.Schema()
	for name, a := range attributes {
		attributeTypes[name] = a.GetType()
	}
	for name, block := range blocks {
		attributeTypes[name] = block.Type()
	}
	return types.ObjectType{AttrTypes: attributeTypes}
}
