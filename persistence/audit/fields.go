package audit

import (
	"crypto/sha256"
	"encoding/json"
	"net/url"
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
}

// Plain is a value that is recorded as it is.
func Plain[T any](value T) Value {
	shown, err := json.Marshal(value)
	if err != nil {
		panic("audit: a field has no JSON form: " + err.Error())
	}
	return Value{shown: string(shown)}
}

// Partly is a value of which only a part is recorded. A change to any of the whole is still noticed.
func Partly[T any](shown T, whole string) Value {
	value := Plain(shown)
	value.hidden = sha256.Sum256([]byte(whole))
	return value
}

// Secret is a text of which the trail says only whether there is one, and that it has changed.
func Secret[T ~string](text T) Value {
	if text == "" {
		return Plain("")
	}
	return Partly("[secret]", string(text))
}

// URL is an address whose user, password and query are secret.
func URL[T ~string](text T) Value {
	parsed, err := url.Parse(string(text))
	if err != nil {
		return Secret(text)
	}
	parsed.User, parsed.RawQuery, parsed.Fragment = nil, "", ""
	if parsed.String() == string(text) {
		return Plain(text)
	}
	return Partly(parsed.String(), string(text))
}

// SetEach adds a field for each key of a map, such as "labels.rack".
func (f Fields) SetEach(name string, values map[string]string) {
	for key, value := range values {
		f[name+"."+key] = Plain(value)
	}
}

func (v Value) isPartial() bool { return v.hidden != [sha256.Size]byte{} }

// isUnset is true of the value that a field has when nobody has given it one.
func (v Value) isUnset() bool {
	switch v.shown {
	case "", "null", `""`, "false", "[]", "{}":
		return true
	}
	return false
}
