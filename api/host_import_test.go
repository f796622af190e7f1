package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestAnImportTakesAnotherEncodingOnlyByName(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	_, host := s.machine(sim.Config{})
	must(s.admin.AddHost(ctx, host))(t)
	file := "name;label.site\r\n" + host.Name + ";Plze\xf2\r\n"
	post := func(contentType string) reply {
		return s.send(adminToken, http.MethodPost, wire.BasePath+"/hosts/import?update=true", file,
			"Content-Type", contentType, "Idempotency-Key", "sites")
	}
	wantLabel := func(want string) {
		t.Helper()
		if got := must(s.admin.Host(ctx, host.Name))(t).Labels["site"]; got != want {
			t.Errorf("the label is %q, want %q", got, want)
		}
	}

	const notUTF8 = "line 2: label.site: is not UTF-8 text; save the file as UTF-8, or name its encoding"
	for contentType, want := range map[string]string{
		"text/csv":                notUTF8,
		"text/csv; charset=utf-8": notUTF8,
		"text/csv; charset=ansi":  `Content-Type: "ansi" is not an encoding`,
	} {
		if got := post(contentType).problem(); got.Code != wire.CodeInvalid || !strings.HasPrefix(got.Detail, want) {
			t.Errorf("%s: got %+v, want %q", contentType, got, want)
		}
	}
	wantLabel("")

	if got := post(`text/csv; Charset="CP1250"`); got.status != http.StatusOK {
		t.Fatalf("with the encoding named: %+v", got)
	}
	wantLabel("Plzeň")
	if got := post("text/csv; charset=windows-1252").problem(); got.Code != wire.CodeKeyReused {
		t.Errorf("the same key and bytes in another encoding: %+v", got)
	}

	must(s.admin.ImportHosts(ctx, client.Import{File: []byte(file), Encoding: "windows-1252", Update: true}))(t)
	wantLabel("Plzeò")
}
