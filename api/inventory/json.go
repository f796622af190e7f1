package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const jsonShape = `; an inventory is {"hosts": [...]}, with one object for each host`

// readJSON decodes one host at a time. The messages of encoding/json are not passed on, because they quote the file.
func (r *Reader) readJSON(s *jsonScanner) error {
	err := r.readDocument(s)
	if syntax, ok := errors.AsType[*syntaxError](err); ok {
		return r.stop(syntax.line, "", syntax.message)
	}
	if errors.Is(err, errLargeValue) {
		return r.stopTooLarge(s.valueLine, err.Error())
	}
	return err
}

func (r *Reader) readDocument(s *jsonScanner) error {
	first, err := s.peek()
	switch {
	case errors.Is(err, io.EOF):
		return r.stop(0, "", "the file is empty")
	case err != nil:
	case first == '[':
		err = r.readHosts(s)
	case first == '{':
		err = r.readObject(s)
	default:
		if _, err = s.validValue(); err == nil {
			if err = s.end(); err == nil {
				err = r.stop(s.valueLine, "", "the file holds a lone value"+jsonShape)
			}
		}
	}
	if err != nil {
		return err
	}
	return s.end()
}

func (r *Reader) readObject(s *jsonScanner) error {
	seen := false
	return s.eachItem('}', func() error {
		key, err := s.key()
		switch {
		case err != nil:
			return err
		case key != "hosts":
			return r.stop(s.valueLine, "", fmt.Sprintf("%.60q is not a field of an inventory", key)+jsonShape)
		case seen:
			return r.stop(s.valueLine, "", `"hosts" is given twice`+jsonShape)
		}
		seen = true
		if open, err := s.peek(); err != nil || !startsValue(open) {
			return s.unexpected()
		} else if open != '[' {
			return r.stop(s.line, "", `"hosts" is not a list`+jsonShape)
		}
		return r.readHosts(s)
	})
}

func (r *Reader) readHosts(s *jsonScanner) error {
	return s.eachItem(']', func() error {
		text, err := s.value()
		if err != nil {
			return err
		}
		host, hostErr := decodeHost(text)
		if hostErr != nil || text[0] != '{' {
			if err := s.checkSyntax(text); err != nil {
				return err
			}
		}
		if err := r.checkSearchLimits(s.valueLine); err != nil {
			return err
		}
		if err := r.countHost(); err != nil {
			return err
		}
		if hostErr != nil {
			field, message := explainField(hostErr)
			r.Faults.add(s.valueLine, field, message)
			return nil
		}
		if key, ok := repeatedKey(text); ok {
			r.Faults.add(s.valueLine, fmt.Sprintf("%.60q", key), "is given twice in one object")
			return nil
		}
		return r.take(Row{Line: s.valueLine, Host: host, text: text})
	})
}

func decodeHost(text string) (host wire.NewHost, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&host)
	return host, err
}

func explainField(err error) (field, message string) {
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		// encoding/json has no type for this error, the only other one that valid JSON can give.
		return fmt.Sprintf("%.60s", strings.TrimPrefix(err.Error(), "json: unknown field ")),
			"is not a field that Reeve knows here; a host has " + knownFields()
	}
	field = strings.TrimPrefix(mistyped.Field, "HostFields.")
	switch mistyped.Type.Kind() {
	case reflect.String:
		return field, "must be text in quotes"
	case reflect.Bool:
		return field, "must be true or false, without quotes"
	case reflect.Slice:
		return field, "must be a list, in square brackets"
	default:
		return field, "must be an object, in braces"
	}
}

func knownFields() string {
	names := []string{"name"}
	for field := range reflect.TypeFor[wire.HostFields]().Fields() {
		names = append(names, spec.JSONName(field))
	}
	return strings.Join(names, ", ")
}

// repeatedKey finds, in a valid value, a key of which encoding/json would silently keep the last value.
func repeatedKey(text string) (key string, found bool) {
	type member struct {
		object int
		key    string
	}
	seen := map[member]bool{}
	var objects []int
	var lastString string
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			start := i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			lastString = text[start : i+1]
		case '{':
			objects = append(objects, i)
		case '}':
			objects = objects[:len(objects)-1]
		case ':':
			m := member{objects[len(objects)-1], unquote(lastString)}
			if seen[m] {
				return m.key, true
			}
			seen[m] = true
		}
	}
	return "", false
}

// unquote takes a valid JSON string.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text)
	return text
}
