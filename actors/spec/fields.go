package spec

import (
	"fmt"
	"reflect"
	"strings"
)

// The functions here walk the fields of [Host], so that none can be forgotten when one is added.

// Differences names the fields in which two registrations differ, by their JSON paths. It gives no values.
func (s *Host) Differences(other *Host) []string {
	if s == other {
		return nil
	}
	return differences("", reflect.ValueOf(*s), reflect.ValueOf(*other))
}

func differences(prefix string, a, b reflect.Value) (paths []string) {
	for field, before := range a.Fields() {
		path, after := prefix+JSONName(field), b.FieldByIndex(field.Index)
		isList := before.Kind() == reflect.Slice || before.Kind() == reflect.Map
		switch {
		case field.Type == reflect.TypeFor[Endpoint]():
			paths = append(paths, differences(path+".", before, after)...)
		case isList && before.Len() == 0 && after.Len() == 0:
		case !reflect.DeepEqual(before.Interface(), after.Interface()):
			paths = append(paths, path)
		}
	}
	return paths
}

// PlainFields gives the host's own fields that are one text or one flag, by their JSON names.
func (s *Host) PlainFields() map[string]string {
	values := map[string]string{}
	for field, value := range reflect.ValueOf(*s).Fields() {
		if value.Kind() == reflect.String || value.Kind() == reflect.Bool {
			values[JSONName(field)] = fmt.Sprint(value)
		}
	}
	return values
}

// JSONName is a field's name in JSON. It also names a password, which JSON leaves out.
func JSONName(field reflect.StructField) string {
	if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
		return name
	}
	return strings.ToLower(field.Name)
}
