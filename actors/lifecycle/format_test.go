package lifecycle_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	. "example.com/reeve/actors/lifecycle"
)

func TestStatusNamesItsFormatFromTheSecondOn(t *testing.T) {
	status := Status{State: AssignedReady, DataOwner: "acme"}
	for format, start := range map[Format]string{
		FormatFirstRelease: `{"state":"Assigned/Ready",`,
		2:                  `{"format":2,"state":"Assigned/Ready",`,
	} {
		data, err := EncodeStatus(&status, format)
		if err != nil || !strings.HasPrefix(string(data), start) {
			t.Errorf("format %d is stored as %s, %v", format, data, err)
		}
		if back, err := DecodeStatus(data); err != nil || !reflect.DeepEqual(back, status) {
			t.Errorf("%s is read as %+v, %v", data, back, err)
		}
	}
}

func TestStatusOfANewerReleaseIsUnsupported(t *testing.T) {
	for data, want := range map[string]UnsupportedError{
		`{"format":99,"state":"Ready"}`:                   {Format: 99, State: Ready},
		`{"stateSince":17,"state":"Ready","format":99}`:   {Format: 99, State: Ready},
		`{"state":"Levitating"}`:                          {Format: 1, State: "Levitating"},
		`{"format":2,"state":"Levitating","strikes":"x"}`: {Format: 2, State: "Levitating"},
	} {
		_, err := DecodeStatus([]byte(data))
		if got, ok := errors.AsType[*UnsupportedError](err); !ok || *got != want {
			t.Errorf("%s gives %v, want %v", data, err, &want)
		}
	}
}

func TestDamagedStatusIsNotTakenForANewerOne(t *testing.T) {
	for _, data := range []string{`{"state":"Ready","stateSince":17}`, `{"state":`, `[]`} {
		_, err := DecodeStatus([]byte(data))
		if _, unsupported := errors.AsType[*UnsupportedError](err); err == nil || unsupported {
			t.Errorf("%s gives %v", data, err)
		}
	}
}

func TestZeroEnvHasTheCurrentFormat(t *testing.T) {
	if !(Env{}).CanStore(FormatCurrent) || (Env{Format: FormatFirstRelease}).CanStore(FormatCurrent) {
		t.Error("only a site that still has an older node holds the current format back")
	}
}
