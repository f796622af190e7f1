package lifecycle_test

import (
	"reflect"
	"testing"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
)

func TestCapabilitiesAreStoredAsWhatASystemLacks(t *testing.T) {
	const both = driver.CanSwitchPower | driver.CanOverrideBoot
	for want, system := range map[string]driver.System{
		`{"id":"1","uri":"/1"}`:                       {ID: "1", URI: "/1", Can: both},
		`{"id":"1","uri":"/1","noBootOverride":true}`: {ID: "1", URI: "/1", Can: driver.CanSwitchPower},
		`{"id":"1","uri":"/1","noPowerControl":true}`: {ID: "1", URI: "/1", Can: driver.CanOverrideBoot},
		// A system that has gone from its path keeps what was known of it.
		`{"id":"1","noPowerControl":true,"noBootOverride":true}`: {ID: "1"},
		// One that is not identified yet lacks nothing.
		`{"serial":"S1"}`: {Serial: "S1"},
	} {
		back, stored := throughJSON(t, Identity{System: system})
		if stored != want || !reflect.DeepEqual(back.System, system) {
			t.Errorf("%+v is stored as %s and read as %+v; want %s", system, stored, back, want)
		}
	}
}
