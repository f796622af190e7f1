package inventory

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestJSONHostsKeepTheirLines(t *testing.T) {
	const a, b = `{"name":"a","labels":{},"bmc":{"password":" {p\":"}}`, `{"name":"b","dpus":[{"name":"x"},{"name":"y"}]}`
	list := "[\r\n" + a + ",\r\n\r\n" + b + "]"
	for name, file := range map[string]string{
		"object":    `{"hosts": ` + list + "}\n",
		"bare list": list,
		"BOM":       "\ufeff" + list,
		"UTF-16":    encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), list),
	} {
		rows := mustRead(t, file)
		if got := asJSON(t, rows...); got != a+","+b || rows[0].Line != 2 || rows[1].Line != 4 {
			t.Errorf("%s: got %s from %+v", name, got, rows)
		}
	}
}

func TestJSONRefusalsNameTheCause(t *testing.T) {
	second := func(host string) string { return "{\"hosts\": [\n{\"name\": \"a\"},\n" + host + "\n]}" }
	for want, file := range map[string]string{
		"the file is empty":                           "\n",
		"the file lists no hosts":                     `{"hosts": []}`,
		`line 1: "items" is not a field`:              `{"items": []}`,
		`line 1: "hosts" is not a list`:               `{"hosts": {}}`,
		`line 1: "hosts" is given twice`:              `{"hosts": [], "hosts": []}`,
		"line 1: more follows":                        `[{"name": "a"}] [{"name": "b"}]`,
		"line 1: is not valid JSON; send CSV":         twoRows,
		"line 2: the file ends before":                "[\n{\"bmc\": {\"password\": \"hunter2",
		"line 3: bmc.password: must be text":          second(`{"bmc": {"password": 12345}}`),
		"line 3: macs: must be a list":                second(`{"macs": "020000000001"}`),
		"line 3: maintenance: must be true or false":  second(`{"maintenance": "hunter2"}`),
		"line 3: must be an object":                   second(`"hunter2"`),
		`line 3: "mac": is not a field`:               second(`{"mac": "x"}`),
		`line 3: "password": is given twice`:          second(`{"bmc": {"password": "hunter2", "password": "hunter3"}}`),
		"line 3: is not UTF-8":                        second("{\"bmc\": {\"password\": \"hunter\xe4\"}}"),
		"line 3: is not valid JSON; look for":         second(`{"bmc": {"password": "hunter\2"}}`),
		"line 3: is not valid JSON; JSON has no comm": second(`// spare`),
		"line 3: is not valid JSON; JSON's quotes":    second(`{“name”: “b”}`),
		"line 4: is not valid JSON; remove the comma": second(`{"name": "b"},`),
	} {
		t.Run(want, func(t *testing.T) { wantRefusal(t, file, JSON, want) })
	}
}
