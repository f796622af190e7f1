package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Limits on names and labels.
const (
	MaxNameLength       = 63
	MaxHostNameLength   = 253
	MaxLabels           = 128
	MaxLabelKeyLength   = 253
	MaxLabelValueLength = 255
)

// CheckName accepts the name of an instance, a tenant, a DPU or a baseline.
func CheckName(field, name string) *RequestError {
	return checkWord(field, name, MaxNameLength, "._-")
}

// CheckHostName accepts a host's name, which may be as long as a DNS name.
func CheckHostName(name string) *RequestError {
	return checkWord("name", name, MaxHostNameLength, "._-")
}

func checkWord(field, word string, limit int, punctuation string) *RequestError {
	if word == "" {
		return Invalid(field, "is required")
	}
	if len(word) > limit {
		return Invalid(field, fmt.Sprintf("is %d characters long, and the limit is %d", len(word), limit))
	}
	for i, r := range word {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		if !alphanumeric && (i == 0 || !strings.ContainsRune(punctuation, r)) {
			return Invalid(field,
				fmt.Sprintf("%s must start with a letter or digit, and hold only letters, digits and any of %q", Quoted(word),
					punctuation))
		}
	}
	return nil
}

// Labels are the key-value pairs of a host or an instance, or a selector for them.
type Labels map[string]string

// Check accepts labels or a selector.
func (l Labels) Check(field string) *RequestError {
	if len(l) > MaxLabels {
		return Invalid(field, fmt.Sprintf("has %d entries, and the limit is %d", len(l), MaxLabels))
	}
	for _, key := range slices.Sorted(maps.Keys(l)) {
		if key == "" {
			return Invalid(field, "has an empty key")
		}
		if err := checkWord(field, key, MaxLabelKeyLength, "._-/"); err != nil {
			return err
		}
		if value := l[key]; len(value) > MaxLabelValueLength || !IsPrintable(value) {
			return Invalid(field+"."+key, fmt.Sprintf("must be one line of at most %d bytes of printable text",
				MaxLabelValueLength))
		}
	}
	return nil
}

// Selects says whether labels has every pair of the selector.
func (l Labels) Selects(labels Labels) bool {
	for key, want := range l {
		if value, ok := labels[key]; !ok || value != want {
			return false
		}
	}
	return true
}

// LabelEdit changes some labels and keeps the others, so that edits which cross lose nothing.
type LabelEdit struct {
	Set    Labels
	Remove []string
}

// Over removes first, and then sets.
func (e LabelEdit) Over(labels Labels) (Labels, *RequestError) {
	if len(e.Set)+len(e.Remove) == 0 {
		return labels, nil
	}
	if err := e.Set.Check("setLabels"); err != nil {
		return labels, err
	}
	edited := Labels{}
	maps.Copy(edited, labels)
	for _, key := range e.Remove {
		delete(edited, key)
	}
	maps.Copy(edited, e.Set)
	return edited, nil
}
