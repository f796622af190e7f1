package lifecycle

import (
	"strings"

	"example.com/reeve/actors/spec"
)

// EncodeBootTokens gives the tokens of the host's attempts as one secret to store: PURPOSE=TOKEN for each, with
// spaces between. [FormatFirstRelease] has the bare token, since an install and a wipe never run together.
func (h *Host) EncodeBootTokens(format Format) spec.Secret {
	var entries []string
	for _, purpose := range purposes {
		switch token := purpose.attempt(h).Token; {
		case token == "":
		case format == FormatFirstRelease:
			return token
		default:
			entries = append(entries, purpose.name()+"="+string(token))
		}
	}
	return spec.Secret(strings.Join(entries, " "))
}

// DecodeBootTokens gives stored tokens back to their attempts, once the host's instance has been read.
func (h *Host) DecodeBootTokens(stored spec.Secret) {
	for entry := range strings.FieldsSeq(string(stored)) {
		name, token, named := strings.Cut(entry, "=")
		switch {
		case named:
		case h.HasInstance():
			name, token = installPurpose{}.name(), entry
		default:
			name, token = wipePurpose{}.name(), entry
		}
		for _, purpose := range purposes {
			if purpose.name() == name {
				purpose.attempt(h).Token = spec.Secret(token)
			}
		}
	}
}
