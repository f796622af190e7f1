package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
	"example.com/reeve/cmd/reeve/internal/datadir"
)

// serve points the commands at a handler, and away from any Reeve of the developer's.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"SERVER": server.URL, "TOKEN": "a-token", "DATA_DIR": t.TempDir(),
		"OUTPUT": "", "TENANT": "", "CA_FILE": "", "BMC_USERNAME": "", "BMC_PASSWORD": "",
	} {
		t.Setenv("REEVE_"+name, value)
	}
	return server.URL
}

func reeve(stdin, line string) (printed string, code int) {
	return reeveWith(stdin, strings.Fields(line)...)
}

func reeveWith(stdin string, args ...string) (printed string, code int) {
	var all strings.Builder
	root := Group(&cobra.Command{Use: "reeve", SilenceErrors: true, SilenceUsage: true}, Commands()...)
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&all)
	root.SetErr(&all)
	err := root.Execute()
	if err != nil {
		Report(&all, err)
	}
	return all.String(), ExitCode(err)
}

func answer[Document any](w http.ResponseWriter, status int, document Document) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}

func TestMisuseIsRefusedBeforeAnyRequest(t *testing.T) {
	serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
	for line, want := range map[string]string{
		"hots list":                  "did you mean host?",
		"host lsit --state Ready":    "did you mean list?",
		"host list --colour":         "see: reeve host list --help",
		"host list -o yaml":          "none of text, wide and json",
		"host list -l rack!=r1":      "write KEY=VALUE",
		"host list -l a=1 -l a=2":    "a is given twice",
		"host show":                  "NAME is missing",
		"host show a hunter2":        "too many arguments",
		"host maintenance a yes":     "neither on nor off",
		"host add a --mac 1":         "--bmc-address is required",
		"host boot-override a":       "--ipxe-script FILE or --clear",
		"host import a --dry-run -w": "cannot be given together",
		"host import a --encoding x": `--encoding: "x" is not an encoding`,
		"host add a --mac 1 --bmc-address b --bmc-password-file hunter2": "cannot read its file",
		"instance create --user-data - --network-config -":               "cannot both read standard input",
		"instance create --ipxe-script -":                                "the file is empty",
		"instance create --ipxe-script .":                                "is a directory",
		"instance create a --name b":                                     "not both",
		"tenant create a --host-quota -1":                                "neither a number",
		"events":                                                         "add --follow",
	} {
		if printed, code := reeve("", line); code != exitUsage || !strings.Contains(printed, want) ||
			strings.Contains(printed, "hunter2") {
			t.Errorf("%s: exit code %d, and %q; want %q", line, code, printed, want)
		}
	}
}

func TestExitCodesFollowTheAnswer(t *testing.T) {
	for status, want := range map[int]int{401: 5, 403: 5, 404: 3, 409: 4, 413: 2, 422: 2, 500: 1, 503: 6} {
		serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			answer(w, status, wire.Problem{Code: "any", Detail: "the cause"})
		})
		if printed, code := reeve("", "host show a"); code != want || !strings.Contains(printed, "the cause") {
			t.Errorf("%d: exit code %d, want %d: %s", status, code, want, printed)
		}
	}
	serve(t, http.NotFound)
	if _, code := reeve("", "instance show a"); code != exitOther {
		t.Errorf("another server's 404 gave exit code %d", code)
	}
}

func TestTextFromTheServerStaysText(t *testing.T) {
	const text = "a\x1b[2J\u009b1m\r\nforged\u202e\a"
	host := wire.Host{
		Name: text, State: text, Problem: text, Labels: map[string]string{text: text}, DPUs: []wire.DPU{{Name: text}},
	}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimPrefix(r.URL.Path, wire.BasePath) {
		case "/hosts":
			answer(w, 200, wire.List[wire.Host]{Items: []wire.Host{host}})
		case "/hosts/a", "/hosts/a/abort":
			answer(w, 200, host)
		case "/hosts/a/explain":
			answer(w, 200, wire.Explanation{
				Summary: text, LastError: text, WaysOut: []wire.WayOut{{Command: text, Effect: text}},
			})
		case "/hosts/a/events":
			answer(w, 200, wire.List[wire.Event]{Items: []wire.Event{{ID: 1, Kind: text, Message: text, By: text, Log: text}}})
		default:
			answer(w, 409, wire.Problem{Code: "any", Detail: text})
		}
	})
	for _, line := range []string{"list -o wide", "list -o json", "show a", "abort a", "explain a", "events a", "show b"} {
		printed, _ := reeve("", "host "+line)
		obeyed := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
		if !strings.Contains(printed, "forged") || strings.ContainsFunc(printed, obeyed) ||
			strings.Contains(strings.ReplaceAll(printed, " ", ""), "\nforged") {
			t.Errorf("%s printed %q", line, printed)
		}
	}
	var read wire.Host
	if printed, _ := reeve("", "host show a -o json"); json.Unmarshal([]byte(printed), &read) != nil ||
		read.Problem != text {
		t.Errorf("JSON does not keep the text: %s", printed)
	}
}

func TestSecretFiles(t *testing.T) {
	var sent wire.NewHost
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil {
			t.Error(err)
		}
		answer(w, 201, wire.Host{})
	})
	for file, want := range map[string]string{
		"pä": "pä", "pä\n": "pä", "\npä\n  \n": "pä", "\ufeffpä\r\n\r\n": "pä", "\xff\xfep\x00\xe4\x00\r\x00\n\x00": "pä",
		" p \n": " p ",
		"":      "", "\n": "", "p\nq\n": "", "p\xe4": "", "\ufeffp\xe4": "", "p\x00q\x00": "",
	} {
		sent = wire.NewHost{}
		printed, code := reeve(file, "host add a --mac 1 --bmc-address b --bmc-password-file -")
		if got := valueOf(sent.BMC.Password); got != want || (code == 0) != (want != "") ||
			strings.Contains(printed, "Warning") != (want == " p ") {
			t.Errorf("%q: sent %q with exit code %d, want %q: %s", file, got, code, want, printed)
		}
	}
}

func TestTheAdminTokenGoesOnlyToItsOwnServer(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was asked") })
	own := serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer(w, 200, wire.Identity{Name: r.Header.Get("Authorization")})
	})
	folder := filepath.Join(t.TempDir(), "data")
	dir, err := datadir.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	if err := dir.Announce(datadir.Server{URL: own, Token: "the-admin"}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("REEVE_DATA_DIR", folder)
	t.Setenv("REEVE_SERVER", "")
	t.Setenv("REEVE_TOKEN", "")
	for line, want := range map[string]string{
		"whoami": "Bearer the-admin", "whoami --server " + own + "/": "Bearer the-admin",
		"--token mine whoami": "Bearer mine", "whoami --server " + other: "there is no token",
	} {
		if printed, _ := reeve("", line); !strings.Contains(printed, want) {
			t.Errorf("%s printed %q, want %q", line, printed, want)
		}
	}
}

func TestAFailedRebootFailsTheWait(t *testing.T) {
	const id = "3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10"
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			answer(w, 200, wire.Instance{ID: id, Status: wire.StatusRebooting})
			return
		}
		answer(w, 200, wire.Instance{ID: id, Status: wire.StatusReady, Problem: "the BMC refused",
			Conditions: []wire.InstanceCondition{{Code: "reboot-failed"}}})
	})
	if printed, code := reeve("", "instance reboot --wait "+id); code != exitFailed ||
		!strings.Contains(printed, "the BMC refused") {
		t.Errorf("exit code %d: %s", code, printed)
	}
}

func TestTablesAlignWideCharacters(t *testing.T) {
	var table strings.Builder
	printTable(newOutput(&table), []column[string]{
		{title: "A", value: func(s string) string { return s }},
		{title: "HIDDEN", wide: true},
		{title: "B", value: func(string) string { return "" }, optional: true},
	}, []string{"東京", "e\u0301", ""})
	if want := "A      B\n東京   -\ne\u0301      -\n-      -\n"; table.String() != want {
		t.Errorf("got\n%swant\n%s", &table, want)
	}
}

func TestWrappingKeepsACommandWhole(t *testing.T) {
	got := strings.Join(wrap("the serial has changed; if that is right, run: reeve host accept-hardware r1-n1", 30), "|")
	if want := "the serial has changed; if|that is right, run:|reeve host accept-hardware r1-n1"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSpans(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 59600 * time.Millisecond: "1m00s", 14 * time.Minute: "14m", 845 * time.Minute: "14h05m",
		100 * time.Hour: "4d",
	} {
		if got := shortDuration(d); got != want {
			t.Errorf("%s: got %s, want %s", d, got, want)
		}
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(commands []*cobra.Command)
	visit = func(commands []*cobra.Command) {
		for _, cmd := range commands {
			if visit(cmd.Commands()); !strings.Contains(string(page), "`"+cmd.CommandPath()) {
				t.Errorf("docs/cli.md lacks `%s`", cmd.CommandPath())
			}
		}
	}
	visit(Commands())
}
