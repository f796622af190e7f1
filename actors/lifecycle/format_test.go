package lifecycle_test

import (
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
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

func TestConditionsOfTheFirstReleaseAreReadAndWritten(t *testing.T) {
	const trouble = `"trouble":{"bmc":"401","bmcKind":"credentials",` +
		`"reset":{"dpu":"dpu0","message":"refused","since":"2030-01-01T00:00:00Z"},` +
		`"power":"flaps","reboot":"no","source":"stranger"}`
	status, err := DecodeStatus([]byte(`{"state":"Ready",` + trouble + `}`))
	want := &ConditionList{
		{Code: BMCCredentials, BMCError: driver.Credentials, Message: "401"},
		{Code: BMCResetFailed, DPU: "dpu0", Message: "refused", Since: dawn},
		{Code: PowerNotKept, Message: "flaps"},
		{Code: RebootNotDone, Message: "no"},
		{Code: ForeignBootSource, Message: "stranger"},
	}
	if err != nil || !reflect.DeepEqual(status.Raised, want) {
		t.Fatalf("read as %+v, %v", status.Raised, err)
	}
	data, err := EncodeStatus(&status, FormatFirstRelease)
	if text := string(data); err != nil || !strings.Contains(text, trouble) || strings.Contains(text, "conditions") {
		t.Errorf("written as %s, %v", data, err)
	}
}

// The simulation supplies the hosts. The first format keeps no time for some conditions, and no order.
func TestEveryConditionSurvivesTheFirstFormat(t *testing.T) {
	conditionsOf := func(status *Status) map[Condition]bool {
		set := map[Condition]bool{}
		if status.Raised != nil {
			for _, condition := range *status.Raised {
				condition.Since = time.Time{}
				set[condition] = true
			}
		}
		return set
	}
	met := map[ConditionCode]bool{}
	step := func(host *Host, message Message, env Env) *Outcome {
		outcome := Step(host, message, env)
		if status := outcome.Host.Status; status.Raised != host.Raised {
			// A state that the first format lacks is refused, which is not what this test is about.
			status.State = Ready
			data, _ := EncodeStatus(&status, FormatFirstRelease)
			back, err := DecodeStatus(data)
			if err != nil || !maps.Equal(conditionsOf(&back), conditionsOf(&status)) {
				t.Fatalf("%+v is stored as %s, and read as %+v, %v", status.Raised, data, back.Raised, err)
			}
			for condition := range conditionsOf(&back) {
				met[condition.Code] = true
			}
		}
		return outcome
	}
	for seed := range uint64(300) {
		if err := simulate(seed, step, newTally()); err != nil {
			t.Fatal(err)
		}
	}
	for _, code := range []ConditionCode{BMCUnreachable, BMCCredentials, RebootNotDone, ForeignBootSource} {
		if !met[code] {
			t.Errorf("no schedule raised %s", code)
		}
	}
}

func TestTheFirstFormatTakesNoNewState(t *testing.T) {
	if data, err := EncodeStatus(&Status{State: "Releasing/Levitating"}, FormatFirstRelease); err == nil {
		t.Errorf("stored as %s, which 0.1.0 would read as Ready", data)
	}
}
