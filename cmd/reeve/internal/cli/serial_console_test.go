package cli

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/spf13/cobra"

	serial "example.com/reeve/actors/console"
	"example.com/reeve/api/wire"
)

// farEnd is the server's end of a console's WebSocket.
type farEnd struct{ *websocket.Conn }

func serveConsole(t *testing.T, session func(farEnd)) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = socket.CloseNow() }()
		session(farEnd{socket})
	})
}

func (f farEnd) print(text string) {
	_ = f.Write(context.Background(), websocket.MessageBinary, []byte(text))
}

func (f farEnd) notify(text string) {
	_ = f.Write(context.Background(), websocket.MessageText, []byte(text))
}

// typed gives all that the client sends until it leaves.
func (f farEnd) typed() string {
	all, _ := io.ReadAll(websocket.NetConn(context.Background(), f.Conn, websocket.MessageBinary))
	return string(all)
}

func reeveOn(stdin io.Reader, stdout, stderr io.Writer, line string) (code int) {
	root := Group(&cobra.Command{Use: "reeve", SilenceErrors: true, SilenceUsage: true}, Commands()...)
	root.SetArgs(strings.Fields(line))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if err != nil {
		Report(stderr, err)
	}
	return ExitCode(err)
}

func TestConsoleMisuseIsRefusedBeforeAnyRequest(t *testing.T) {
	serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) })
	for line, want := range map[string]string{
		"host console":                         "NAME is missing",
		"host console a --log --force":         "cannot be given together",
		"instance console a --log --escape ^X": "cannot be given together",
		"host console a --escape x":            "write ctrl- or ^",
		"host console a --escape ctrl-1":       "write ctrl- or ^",
		"host console a --escape ^[":           "Esc or Enter",
		"instance console a -o json":           "add --log",
	} {
		if printed, code := reeve("", line); code != exitUsage || !strings.Contains(printed, want) {
			t.Errorf("%s: exit code %d, and %q; want %q", line, code, printed, want)
		}
	}
}

func TestEscapeKeys(t *testing.T) {
	for flag, sent := range map[string][]string{
		"^]":     {"\x1d", "\x1b[93;5u", "\x1b[93;133:1u", "\x1b[27;5;93~"},
		"ctrl-x": {"\x18", "\x1b[120;5u"}, "Ctrl+A": {"\x01"}, `C-\`: {"\x1c"}, "^@": {"\x00"},
	} {
		var key escapeKey
		if err := key.Set(flag); err != nil {
			t.Fatalf("%s: %v", flag, err)
		}
		for _, keys := range sent {
			if found := key.pattern().FindStringIndex("\xffé" + keys); found == nil || found[0] != 3 {
				t.Errorf("%s is found in %q at %v", flag, keys, found)
			}
		}
		if key.pattern().MatchString("x]a\x03\r\x1b[A\x1b[93u\x1b[93;3u") {
			t.Errorf("%s takes another key for itself", flag)
		}
	}
}

func TestAPipeIsSentWholeAndGetsPlainLines(t *testing.T) {
	input, typed := strings.Repeat("a line with \x1d and \x03\n", 5000), make(chan string, 1)
	serveConsole(t, func(far farEnd) {
		far.notify("hello\x1b[2J\r\nforged")
		for _, part := range []string{"\x1b[3", "1mred\x1b[0m \xc3", "\xa9\r\n\r\n\x1b]0;title\a\u009b2Jlogin:"} {
			far.print(part)
		}
		typed <- far.typed()
	})
	var stdout, stderr bytes.Buffer
	if code := reeveOn(strings.NewReader(input), &stdout, &stderr, "host console a"); code != 0 {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
	if got := <-typed; got != input {
		t.Errorf("%d of %d bytes were sent", len(got), len(input))
	}
	if got := stdout.String(); !strings.HasPrefix(got, "red é\n") || !strings.HasSuffix(got, "login:\n") ||
		plain(got) != strings.ReplaceAll(got, "\n", " ") || strings.Contains(got, "title") {
		t.Errorf("printed %q", got)
	}
	if got := stderr.String(); got != "[reeve: hello\ufffd[2J  forged]\n" {
		t.Errorf("the notice is %q", got)
	}
}

func TestAPipeWhoseInputIsDroppedFails(t *testing.T) {
	serveConsole(t, func(far farEnd) {
		far.notify(serial.InputDropped + "this terminal does not have the keyboard")
		far.typed()
	})
	var stdout, stderr bytes.Buffer
	if code := reeveOn(strings.NewReader("reboot\r"), &stdout, &stderr, "host console a"); code != exitConflict {
		t.Errorf("exit code %d: %s", code, &stderr)
	}
}

func TestAPromptIsPrintedOnce(t *testing.T) {
	var printed strings.Builder
	shown := &plainScreen{out: newOutput(&printed)}
	for _, part := range []string{"login:", " ro", "ot\r\n", "10%", "\r20%", "\r\n#"} {
		shown.print([]byte(part))
		shown.pause()
	}
	shown.leave()
	if got := printed.String(); !strings.HasPrefix(got, "login: root\n10%\n") || !strings.HasSuffix(got, "20%\n#\n") {
		t.Errorf("printed %q", got)
	}
}

func TestExitCodesFollowTheEndOfASession(t *testing.T) {
	reason := strings.Repeat("more than a close frame holds ", 10) + "\x1b[2J"
	for status, want := range map[websocket.StatusCode]int{
		websocket.StatusNormalClosure: exitConflict, websocket.StatusPolicyViolation: exitDenied,
		websocket.StatusGoingAway: exitUnavailable,
	} {
		serveConsole(t, func(far farEnd) {
			far.print("last words")
			far.notify(wire.ConsoleEnded + reason)
			_ = far.Close(status, "more than")
		})
		printed, code := reeve("", "host console a")
		if code != want || printed != "last words\nreeve: "+wire.ConsoleEnded+plain(reason)+"\n" {
			t.Errorf("%s: exit code %d, want %d: %q", status, code, want, printed)
		}
	}
	serveConsole(t, func(farEnd) {})
	if printed, code := reeve("", "host console a"); code != exitUnavailable || !strings.Contains(printed, "was lost") {
		t.Errorf("a lost connection: exit code %d: %s", code, printed)
	}
}

func TestExitCodesFollowARefusalToAttach(t *testing.T) {
	for status, want := range map[int]int{401: 5, 403: 5, 404: 3, 409: 4, 503: 6} {
		serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			answer(w, status, wire.Problem{Code: "any", Detail: "the cause"})
		})
		if printed, code := reeve("", "host console a"); code != want || !strings.Contains(printed, "the cause") {
			t.Errorf("%d: exit code %d, want %d: %s", status, code, want, printed)
		}
	}
}

func TestAConsoleLogStaysText(t *testing.T) {
	logs := map[string]string{"hostile": "a\x1b[2J\u009b\rb\r\n\n100%d\xff", "empty": "", "page": "<html>"}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		name := strings.Split(r.URL.Path, "/")[4]
		w.Header().Set("Content-Type", map[bool]string{false: "text/plain", true: "text/html"}[name == "page"])
		_, _ = io.WriteString(w, logs[name])
	})
	for line, want := range map[string]string{
		"hostile":         "a\ufffd[2J\ufffd b\n\n100%d\ufffd\n",
		"hostile -o json": `"a\u001b[2J\u009b\rb",`,
		"empty":           "Nothing has been recorded on the console of host empty.",
		"empty -o json":   `"lines": []`,
		"page":            "did not answer in plain text",
	} {
		if printed, _ := reeve("", "host console --log "+line); !strings.Contains(printed, want) {
			t.Errorf("%s printed %q, want %q", line, printed, want)
		}
	}
}
