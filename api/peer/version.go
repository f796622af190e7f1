package peer

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

// messages are those that the API and the boot listener send, by the name under which they travel.
var messages = func() map[string]lifecycle.Message {
	byName := map[string]lifecycle.Message{
		"boot": lifecycle.BootRequest{}, "signal": lifecycle.Signal{}, "progress": lifecycle.ScriptProgress{},
		"agent-hello": lifecycle.AgentHello{}, "agent-report": lifecycle.AgentReport{},
		"attach-console": lifecycle.AttachConsole{},
	}
	for _, action := range lifecycle.Actions() {
		byName[action.Message.Kind()] = action.Message
	}
	for name, message := range byName {
		gob.RegisterName(name, message)
	}
	return byName
}()

// version is equal on two nodes only if they agree on every field and state that an envelope or a reply can hold.
// It is derived, so that no change can forget to raise it.
var version = func() string {
	digest := sha256.New()
	_, _ = fmt.Fprintln(digest, lifecycle.FormatCurrent, lifecycle.States(),
		shapeOf(reflect.TypeFor[actors.Envelope]()), shapeOf(reflect.TypeFor[actors.Reply]()))
	for _, name := range slices.Sorted(maps.Keys(messages)) {
		_, _ = fmt.Fprintln(digest, name, shapeOf(reflect.TypeOf(messages[name])))
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}()

// shapeOf describes what gob sends of a type that does not contain itself.
func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shapeOf(t.Elem()))
	case reflect.Slice:
		return "[]" + shapeOf(t.Elem())
	case reflect.Map:
		return "map[" + shapeOf(t.Key()) + "]" + shapeOf(t.Elem())
	case reflect.Struct:
		var fields []string
		for field := range t.Fields() {
			if field.IsExported() {
				fields = append(fields, field.Name+" "+shapeOf(field.Type))
			}
		}
		if fields == nil {
			// It is empty, or encodes itself as a time does.
			return t.Name()
		}
		return "{" + strings.Join(fields, ", ") + "}"
	default:
		return t.Kind().String()
	}
}
