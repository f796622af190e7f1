package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"example.com/reeve/cmd/terraform-provider-reeve/internal/attribute"
)

// guardStop is for a resource that an operator has stopped, as the sentence says. Only the attribute's own false lifts
// the stop: a replacement must not lose it because the attribute is left out.
func guardStop(plan *attribute.Plan, name string, configured *bool, sentence string, diags *diag.Diagnostics) {
	replacing := len(plan.Replacing()) > 0
	switch {
	case configured == nil && replacing:
		diags.AddAttributeError(path.Root(name), "The replacement would lift a stop",
			fmt.Sprintf("%s, and its replacement would not be. Set %s to say which is meant.", sentence, name))
	case configured != nil && !*configured && (replacing || plan.Changes(name)):
		diags.AddAttributeWarning(path.Root(name), "This plan lifts a stop",
			fmt.Sprintf("%s, and %s = false ends that. Leave %[2]s out to leave it to the operators.", sentence, name))
	}
}
