package attribute

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Schema gives the table in the framework's terms.
func (t Table) Schema() (map[string]schema.Attribute, map[string]schema.Block) {
	attributes, blocks := map[string]schema.Attribute{}, map[string]schema.Block{}
	for _, a := range t {
		required := a.Use == Required
		optional, computed := !required && a.Use != ReadOnly, !required && a.Use != WriteOnly
		switch a.Type {
		case String:
			attributes[a.Name] = schema.StringAttribute{Required: required, Optional: optional, Computed: computed,
				MarkdownDescription: a.Doc, Sensitive: a.Sensitive, WriteOnly: a.Use == WriteOnly}
		case Bool:
			attributes[a.Name] = schema.BoolAttribute{Required: required, Optional: optional, Computed: computed,
				MarkdownDescription: a.Doc}
		case Number:
			attributes[a.Name] = schema.Int64Attribute{Required: required, Optional: optional, Computed: computed,
				MarkdownDescription: a.Doc}
		case Strings, OrderedStrings:
			attributes[a.Name] = schema.ListAttribute{Required: required, Optional: optional, Computed: computed,
				MarkdownDescription: a.Doc, ElementType: types.StringType}
		case StringMap:
			attributes[a.Name] = schema.MapAttribute{Required: required, Optional: optional, Computed: computed,
				MarkdownDescription: a.Doc, ElementType: types.StringType}
		case Blocks:
			nested, _ := a.Nested.Schema()
			blocks[a.Name] = schema.ListNestedBlock{
				MarkdownDescription: a.Doc, NestedObject: schema.NestedBlockObject{Attributes: nested},
			}
		}
	}
	return attributes, blocks
}
