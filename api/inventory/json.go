package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const (
	jsonSpace = " \t\r\n"
	jsonShape = `; an inventory is {"hosts": [...]}, with one object for each host`
)

// readJSON decodes one host at a time, which gives each its line. It checks the syntax first, so that reading a token
// cannot fail. The messages of encoding/json are not passed on, because they quote the file.
func readJSON(text string, faults *Error) (rows []Row) {
	if strings.Trim(text, jsonSpace) == "" {
		faults.add(0, "", "the file is empty")
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &struct{}{})); ok {
		offset, message := explainSyntax(text, syntax)
		faults.add(lineAt(text, offset), "", message)
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	refuse := func(message string) []Row {
		faults.add(lineAt(text, int(decoder.InputOffset())), "", message+jsonShape)
		return rows
	}
	switch open, _ := decoder.Token(); open {
	case json.Delim('['):
		return readHosts(text, decoder, faults)
	case json.Delim('{'):
	default:
		return refuse("the file holds a lone value")
	}
	for seen := false; decoder.More() && !faults.TooLarge; seen = true {
		if key, _ := decoder.Token(); key != "hosts" {
			return refuse(fmt.Sprintf("%.60q is not a field of an inventory", key))
		}
		if seen {
			return refuse(`"hosts" is given twice`)
		}
		if open, _ := decoder.Token(); open != json.Delim('[') {
			return refuse(`"hosts" is not a list`)
		}
		rows = readHosts(text, decoder, faults)
	}
	return rows
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

func explainSyntax(text string, syntax *json.SyntaxError) (offset int, message string) {
	offset = max(int(syntax.Offset)-1, 0)
	before, rest := strings.TrimRight(text[:offset], jsonSpace), text[offset:]
	hint := "look for a missing comma, quote or bracket, or a backslash that is not doubled"
	switch {
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return len(strings.TrimRight(text, jsonSpace)), "the file ends before its JSON does, so it may have been cut short"
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "#"):
		hint = "JSON has no comments"
	case strings.HasSuffix(before, ",") && strings.IndexAny(rest, "]}") == 0:
		hint = "remove the comma before the closing bracket"
	case strings.IndexAny(rest, "'‘“") == 0:
		hint = `JSON's quotes are straight and double: "`
	case !startsLikeJSON(text):
		hint = "send CSV as text/csv"
	case json.Valid([]byte(before)):
		return offset, "more follows the end of the inventory" + jsonShape
	}
	return offset, "is not valid JSON; " + hint
}

// readHosts reads the rest of a list whose opening bracket has been read.
func readHosts(text string, decoder *json.Decoder, faults *Error) (rows []Row) {
	line, counted := 1, 0
	for hosts := 1; decoder.More(); hosts++ {
		if hosts > MaxHosts {
			*faults = *tooManyHosts()
			return nil
		}
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], jsonSpace+","))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var host wire.NewHost
		if err := decoder.Decode(&host); err != nil {
			field, message := explainField(err)
			faults.add(line, field, message)
		} else if key, ok := repeatedKey(json.NewDecoder(strings.NewReader(text[start:]))); ok {
			faults.add(line, fmt.Sprintf("%.60q", key), "is given twice in one object")
		} else {
			rows = append(rows, Row{Line: line, Host: host, format: JSON})
		}
	}
	_, _ = decoder.Token() // The closing bracket.
	return rows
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

// repeatedKey reads one valid value, and finds a key of which encoding/json would silently keep the last value.
func repeatedKey(decoder *json.Decoder) (key string, found bool) {
	open, _ := decoder.Token()
	if _, nested := open.(json.Delim); !nested {
		return "", false
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if open == json.Delim('{') {
			key, _ := decoder.Token()
			if seen[key] {
				return fmt.Sprint(key), true
			}
			seen[key] = true
		}
		if key, found := repeatedKey(decoder); found {
			return key, true
		}
	}
	_, _ = decoder.Token() // The closing bracket.
	return "", false
}
