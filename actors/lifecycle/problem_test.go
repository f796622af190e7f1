package lifecycle_test

import (
	"testing"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestAProblemSaysEachThingOnce(t *testing.T) {
	host := Host{Name: "n1", Spec: &spec.Host{}, Status: Status{
		Failure: Failure{Message: "the host could not be switched off", Detail: "the BMC is busy"},
		Raised: &ConditionList{
			{Code: BMCUnreachable, BMCError: driver.Temporary, Message: "the BMC is busy"},
			{Code: PowerNotKept, Message: "it does not stay on"},
		},
	}}
	const want = "the host could not be switched off: the BMC is busy; it does not stay on"
	if got := host.Problem(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
