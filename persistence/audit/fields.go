package audit

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// Fields describes something by the API's names for its parts, such as "bmc.address". It is nil for something that
// does not exist.
type Fields map[string]Value

// Value is one field. Values can be compared, and hold nothing of a secret but its digest, which is never stored.
type Value struct {
	// shown is JSON.
	shown string
	// hidden is zero if all of the value is shown.
	hidden [sha256.Size]byte
	// unset marks the value that a field has when nobody has given it one.
	unset bool
}

// Plain is a value that is recorded as it is.
func Plain[T any](value T) Value {
	shown := encode(value)
	return Value{shown: shown, unset: slices.Contains([]string{"null", `""`, "false", "[]"}, shown)}
}

// encode leaves <, > and & as they are, because people read the result.
func encode[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic("audit: a field has no JSON form: " + err.Error())
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Partly is a value of which only a part is recorded. A change to any of the whole is still noticed.
func Partly[T any](shown T, whole string) Value {
	value := Plain(shown)
	value.hidden = sha256.Sum256([]byte(whole))
	return value
}

const secretMark = "[secret]"

// Secret is a text of which the trail says only whether there is one, and that it has changed.
func Secret[T ~string](text T) Value {
	if text == "" {
		return Plain("")
	}
	return Partly(secretMark, string(text))
}

// URL is an address whose user, password and query are secret.
func URL[T ~string](text T) Value {
	if shown, hadSecrets := spec.WithoutSecrets(string(text)); hadSecrets {
		return Partly(shown, string(text))
	}
	return Plain(text)
}

// list is the same for a nil list as for an empty one.
func list[T any](items []T) Value {
	if items == nil {
		items = []T{}
	}
	return Plain(items)
}

// SetEach adds a field for each key of a map, such as "labels.rack".
func (f Fields) SetEach(name string, values map[string]string) {
	for key, value := range values {
		f[name+"."+key] = Plain(value).given()
	}
}

func (v Value) isPartial() bool { return v.hidden != [sha256.Size]byte{} }

// given is for a field that exists only where it has been given, even as false or as an empty text.
func (v Value) given() Value {
	v.unset = false
	return v
}
