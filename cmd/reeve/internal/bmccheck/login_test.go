package bmccheck

import (
	"strings"
	"testing"

	"example.com/reeve/cmd/reeve/internal/cli"
)

func TestCheckReadsAPasswordAsEditorsSaveIt(t *testing.T) {
	for file, want := range map[string]struct{ password, refusal string }{
		"\ufeffpä\r\n\r\n":                  {password: "pä"},
		"\xff\xfep\x00\xe4\x00\r\x00\n\x00": {password: "pä"},
		" p \n":                             {password: " p "},
		"\n":                                {refusal: `give --password ""`},
		"p\nq\n":                            {refusal: "more than one line"},
		"p\xe4":                             {refusal: "line 1 is not UTF-8"},
	} {
		cmd := Command()
		cmd.SetContext(t.Context())
		cmd.SetIn(strings.NewReader(file))
		var printed strings.Builder
		cmd.SetErr(&printed)
		password, err := (&checker{passwordStdin: true}).readPassword(cmd)
		if password != want.password || (err == nil) != (want.refusal == "") ||
			err != nil && (!strings.Contains(err.Error(), want.refusal) || cli.ExitCode(err) != 1) {
			t.Errorf("%q: got %q, %v; want %+v", file, password, err, want)
		}
		if strings.Contains(printed.String(), "ends with a space") != (want.password == " p ") {
			t.Errorf("%q: printed %q", file, &printed)
		}
	}
}
