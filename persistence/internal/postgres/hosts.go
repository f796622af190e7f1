package postgres

import (
	"fmt"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// ReadableHost is the condition that this release knows a host's format and state. Both are constants of the code.
var ReadableHost = fmt.Sprintf(`(format <= %d AND state IN ('%s'))`, lifecycle.FormatCurrent,
	strings.Join(Column(lifecycle.States(), func(s lifecycle.State) string { return string(s) }), `', '`))

// OrEmpty makes labels fit to be stored or compared as jsonb, where a nil map would be null.
func OrEmpty(labels spec.Labels) spec.Labels {
	if labels == nil {
		return spec.Labels{}
	}
	return labels
}
