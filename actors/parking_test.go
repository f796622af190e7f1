package actors

import (
	"reflect"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// disturb makes a value differ from zero, through its first field if it is a struct.
func disturb(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString("x")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
	case reflect.Struct:
		if !value.Field(0).CanSet() {
			_ = value.Addr().Interface().(interface{ UnmarshalText([]byte) error }).UnmarshalText([]byte("2026-01-02T03:04:05Z"))
			return
		}
		disturb(value.Field(0))
	default:
		value.Set(reflect.ValueOf(1).Convert(value.Type()))
	}
}

func TestEveryFieldOfAHostSurvivesParking(t *testing.T) {
	var place parked
	for _, field := range reflect.VisibleFields(reflect.TypeFor[lifecycle.Host]()) {
		want := lifecycle.Host{Spec: &spec.Host{}}
		disturb(reflect.ValueOf(&want).Elem().FieldByIndex(field.Index))
		if place.park(new(want)); *place.unpark() != want {
			t.Errorf("%s is lost", field.Name)
		}
	}
	if place.park(nil); place.unpark() != nil {
		t.Error("a host that was forgotten came back")
	}
}
