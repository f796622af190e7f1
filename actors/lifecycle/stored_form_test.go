package lifecycle_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func throughJSON[T any](t *testing.T, value T) (back T, text string) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back, string(data)
}

// The simulation supplies the hosts, so that every field is met with the values that the rules give it.
func TestStoredFormRoundTrips(t *testing.T) {
	step := func(host *Host, message Message, env Env) *Outcome {
		outcome := Step(host, message, env)
		if !outcome.Changed {
			return outcome
		}
		want := outcome.Host
		status, statusText := throughJSON(t, want.Status)
		instance, instanceText := throughJSON(t, want.Instance)
		// These have columns of their own.
		status.Wipe.Token, instance.Attempt.Token = want.Wipe.Token, want.Instance.Attempt.Token
		status.Rescue.Token, status.Inspection.Token = want.Rescue.Token, want.Inspection.Token
		if back := (Host{Spec: new(*want.Spec), Status: status}); !back.SetPasswords(want.Passwords()) {
			t.Fatal("the passwords do not fit the host that they came from")
		}
		instance.ID, instance.Tenant, instance.Name = want.Instance.ID, want.Instance.Tenant, want.Instance.Name
		instance.CreatedAt, instance.Spec = want.Instance.CreatedAt, want.Instance.Spec
		if !reflect.DeepEqual(status, want.Status) || instance != want.Instance {
			t.Fatalf("stored as %s %s\n got %+v %+v\nwant %+v %+v", statusText, instanceText, status, instance, want.Status,
				want.Instance)
		}
		if token := string(bootToken(want)); token != "" &&
			strings.Contains(fmt.Sprint(statusText, instanceText, outcome.Events, want.Problem()), token) {
			t.Fatal("the boot token shows in the stored JSON, an event or a problem")
		}
		for _, change := range want.PasswordChanges.List() {
			if strings.Contains(fmt.Sprint(statusText, outcome.Events, want.Problem()), string(change.Password)) {
				t.Fatal("a new password shows in the stored JSON, an event or a problem")
			}
		}
		return outcome
	}
	for seed := range uint64(200) {
		if err := simulate(seed, step, newTally()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	endpoint := spec.Endpoint{Password: "hunter2"}
	_, stored := throughJSON(t, spec.Host{BMC: endpoint})
	text := fmt.Sprintf("%v %+v %#v %s %s", endpoint, endpoint, endpoint, endpoint.Password.LogValue(), stored)
	if strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
