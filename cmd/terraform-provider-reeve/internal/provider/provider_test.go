package provider

import (
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"example.com/reeve/api/wire"
)

func TestSettings(t *testing.T) {
	t.Setenv("REEVE_SERVER", "http://127.0.0.1:1")
	t.Setenv("REEVE_TOKEN", "the-operators\n")
	t.Setenv("REEVE_CA_FILE", "")
	for _, test := range []struct {
		given settings
		want  string
	}{
		{settings{}, "http://127.0.0.1:1"},
		{settings{Server: types.StringValue("127.0.0.1:2")}, "http://127.0.0.1:2"},
		{settings{Server: types.StringValue("")}, "there is no server"},
		{settings{Token: types.StringValue("")}, "the token is empty"},
		{settings{CAFile: types.StringValue(t.TempDir() + "/missing")}, "reading the CA file"},
	} {
		var got string
		if api, err := test.given.connect(); err != nil {
			got = err.Error()
		} else {
			got = api.Server()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v gives %q, want %q", test.given, got, test.want)
		}
	}
}

func TestFailureIsWordedWholeAndAsText(t *testing.T) {
	got := errorText(explain("It has failed.", errors.New("unseen"),
		&wire.Failure{Cause: "ProvisioningFailed", Reason: "deadline", Message: "no evidence",
			Console: "one\r\n\x1b[2Jtwo\n"},
		wire.Explanation{LastError: "404", WaysOut: []wire.WayOut{{Command: "reeve instance accept 1", Effect: "Ready"}}}))
	const want = `It has failed.

Failure:
  cause:   ProvisioningFailed
  reason:  deadline
  message: no evidence

Last error:
  404

Last lines on the console:
  one
   [2Jtwo

Ways out:
  reeve instance accept 1
      Ready`
	if got != want {
		t.Errorf("the error is:\n%s", got)
	}
}

func TestURLInTheState(t *testing.T) {
	const secret, shown = "http://me:hush@images.example/a?b", "http://images.example/a"
	for _, test := range []struct{ name, prior, digest, want string }{
		{"one without secrets", "", wire.Digest(shown), shown},
		{"one with secrets", "", wire.Digest(secret), "(held by Reeve: " + wire.Digest(secret) + ")"},
		{"a read-only token", secret, "", secret},
		{"a read-only token and another path", "http://images.example/b", "", shown},
	} {
		if got := storedURL(test.prior, shown, test.digest); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestPasswordIsSentOnlyWhenAskedFor(t *testing.T) {
	for _, test := range []struct {
		source        string
		version       int
		rotated, sent bool
	}{
		{fromConfiguration, 1, false, false},
		{fromOutside, 1, true, false},
		{fromImport, 1, false, false},
		{fromImport, 2, true, false},
		{fromImport, 2, false, true},
		{fromOutside, 2, true, true},
		{fromConfiguration, 2, false, true},
	} {
		was := bmc{PasswordVersion: 1, PasswordSource: test.source}
		next := was.changedTo(bmc{Password: new("hush"), PasswordVersion: test.version}, test.rotated)
		if sent := next.fields().Password != nil; sent != test.sent {
			t.Errorf("%+v: the password is sent: %t", test, sent)
		}
	}
}

func TestRotationBeforeTheFirstDigestIsSeen(t *testing.T) {
	for rotating, want := range map[bool]string{false: fromConfiguration, true: fromOutside} {
		got := host{bmc: bmc{}.registering()}.with(&wire.Host{RotatingPassword: rotating, BMC: wire.BMC{PasswordDigest: "1"}})
		if got.PasswordSource != want {
			t.Errorf("with a rotation (%t) the source is %s, want %s", rotating, got.PasswordSource, want)
		}
	}
}
