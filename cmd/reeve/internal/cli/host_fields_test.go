package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

func TestEveryPlainHostFieldHasAFlagAndIsShown(t *testing.T) {
	var stored, sent string
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPatch {
			sent = string(body)
		}
		_, _ = io.WriteString(w, stored)
	})
	for field := range reflect.TypeFor[wire.HostFields]().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		name := spec.JSONName(field)
		flag := strings.ToLower(regexp.MustCompile(`[A-Z]`).ReplaceAllString(name, "-$0"))
		typed, inJSON := "on", `"on"`
		if field.Type.Elem().Kind() == reflect.Bool {
			typed, inJSON = "true", "true"
		}

		stored = `{"name": "n1"}`
		before, _ := reeve("", "host show n1")
		var update map[string]json.RawMessage
		printed, _ := reeve("", "host update n1 --"+flag+"="+typed)
		if err := json.Unmarshal([]byte(sent), &update); err != nil || string(update[name]) != inJSON {
			t.Errorf("--%s does not set %s; add it to host_fields.go: %s", flag, name, printed)
		}
		stored = `{"name": "n1", "` + name + `": ` + inJSON + `}`
		if after, _ := reeve("", "host show n1"); after == before {
			t.Errorf("host show does not show %s; add it to host_fields.go", name)
		}
	}
}
