package spec_test

import (
	"testing"

	"example.com/reeve/actors/spec"
)

func TestWithoutSecrets(t *testing.T) {
	for _, c := range []struct {
		address, shown string
		hadSecrets     bool
	}{
		{"HTTPS://images.example/a", "https://images.example/a", false},
		{"https://images.example/a?", "https://images.example/a", false},
		{"https://images.example/a?signature=hush", "https://images.example/a", true},
		{"https://me:hush@images.example:8443/a@b", "https://images.example:8443/a@b", true},
		{"https://hush@images.example/a", "https://images.example/a", true},
		{"https://me:hush?more@images.example/a", spec.Redacted, true},
	} {
		if shown, hadSecrets := spec.WithoutSecrets(c.address); shown != c.shown || hadSecrets != c.hadSecrets {
			t.Errorf("%s gives %s, %t", c.address, shown, hadSecrets)
		}
	}
}
