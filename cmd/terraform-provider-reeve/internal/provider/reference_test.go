package provider

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

var update = flag.Bool("update", false, "rewrite docs/terraform-reference.md")

const referenceHead = `# Terraform reference

<!-- Generated from cmd/terraform-provider-reeve/internal/provider by "make generate". -->

Look up the provider's settings and each resource's attributes here. Its source is ` + "`" + Address + "`" + `.
[Terraform and Ansible](terraform-and-ansible.md) says how to install it, and [site.tf](examples/site.tf) is an example.

An attribute that is *kept* stays as Reeve has it while it is left out, or empty. Every resource takes a block such as
` + "`timeouts { create = \"3h\" }`, with `create`, `read`, `update` and `delete`.\n"

func TestReferencePage(t *testing.T) {
	const path = "../../../../docs/terraform-reference.md"
	server := providerserver.NewProtocol6(New("test"))()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	must(t, err)
	page := &strings.Builder{}
	page.WriteString(referenceHead + "\n## Provider\n")
	writeSchema(page, schemas.Provider)
	for _, construct := range New("test").Resources(t.Context()) {
		d := construct().(interface{ described() description }).described()
		fmt.Fprintf(page, "\n## reeve_%s\n\n%s\nA read may take %.0f minutes by default, and a change %.0f.\n",
			d.name, d.doc, shortTimeout.Minutes(), d.timeout.Minutes())
		writeTable(page, d.attributes)
	}
	for _, name := range slices.Sorted(maps.Keys(schemas.DataSourceSchemas)) {
		fmt.Fprintf(page, "\n## %s (data source)\n\n%s\n", name, schemas.DataSourceSchemas[name].Block.Description)
		writeSchema(page, schemas.DataSourceSchemas[name])
	}
	if *update {
		must(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
	if committed, _ := os.ReadFile(path); string(committed) != page.String() {
		t.Error("docs/terraform-reference.md is stale; run: make generate")
	}
}

func (d description) described() description { return d }

func writeSchema(page *strings.Builder, schema *tfprotov6.Schema) {
	page.WriteString("\n| attribute | use | |\n|---|---|---|\n")
	for _, a := range schema.Block.Attributes {
		use, doc := "optional", a.Description
		if a.Computed {
			use = "read-only"
		}
		if a.NestedType != nil {
			var names []string
			for _, nested := range a.NestedType.Attributes {
				names = append(names, "`"+nested.Name+"`")
			}
			doc += " Each has " + strings.Join(names, ", ") + "."
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", a.Name, use, doc)
	}
}

func writeTable(page *strings.Builder, table attribute.Table) {
	types := map[attribute.Type]string{
		attribute.String: "string", attribute.Bool: "bool", attribute.Number: "number", attribute.Strings: "list",
		attribute.OrderedStrings: "list", attribute.StringMap: "map", attribute.Blocks: "block",
	}
	page.WriteString("\n| attribute | type | left out | a change | |\n|---|---|---|---|---|\n")
	for _, a := range table {
		leftOut, change := wordDefault(&a), "in place"
		switch a.Use {
		case attribute.Required:
			leftOut = "required"
		case attribute.Kept:
			leftOut = "kept"
		case attribute.ReadOnly:
			leftOut, change = "read-only", ""
		case attribute.AtCreation, attribute.WriteOnly:
			change = "plans nothing"
		case attribute.Optional:
		}
		if a.Replaces {
			change = "**replaces**"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s | %s |\n", a.Name, types[a.Type], leftOut, change, a.Doc)
	}
	for _, a := range table {
		if a.Nested != nil {
			fmt.Fprintf(page, "\n### %s\n", a.Name)
			writeTable(page, a.Nested)
		}
	}
}

func wordDefault(a *attribute.Attribute) string {
	var words []string
	_ = tftypes.Walk(a.DefaultValue(), func(_ *tftypes.AttributePath, value tftypes.Value) (bool, error) {
		// A primitive prints as its type, and its content in angle brackets.
		if text := value.String(); !value.IsNull() && !strings.Contains(value.Type().String(), "[") {
			if content := strings.Trim(text[strings.Index(text, "<"):], `<">`); content != "" {
				words = append(words, "`"+content+"`")
			}
		}
		return true, nil
	})
	if len(words) == 0 {
		return "none"
	}
	return strings.Join(words, ", ")
}
