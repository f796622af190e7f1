package lifecycle_test

import (
	"reflect"
	"testing"

	. "example.com/reeve/actors/lifecycle"
)

func TestEveryActionIsComplete(t *testing.T) {
	seen := map[ActionID]bool{}
	for _, action := range Actions() {
		if seen[action.ID] || action.ID == "" || action.Permission == "" || action.Summary == "" || action.Message == nil {
			t.Fatalf("%q is listed twice, or lacks a permission, a summary or a message", action.ID)
		}
		seen[action.ID] = true
		if action.Simple && (action.Permission != ChangeHosts || reflect.TypeOf(action.Message).NumField() > 0) {
			t.Errorf("%s is simple, so its route is an operator's and can fill in no field of its message", action.ID)
		}
	}
}
