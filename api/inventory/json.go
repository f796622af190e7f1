package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	jsonSpace = " \t\r\n"
	jsonShape = `an inventory is {"hosts": [...]}, with one object for each host`
)

// jsonFile walks a document one host at a time, which gives each its line.
type jsonFile struct {
	text    string
	decoder *json.Decoder
	faults  *Error
	rows    []Row
	// line is the line of the byte at counted.
	counted, line int
}

func readJSON(text string, faults *Error) []Row {
	f := &jsonFile{text: text, decoder: json.NewDecoder(strings.NewReader(text)), faults: faults, line: 1}
	f.decoder.DisallowUnknownFields()
	switch {
	case strings.Trim(text, jsonSpace) == "":
		faults.add(0, "", "the file is empty")
	case !utf8.ValidString(text):
		// encoding/json would put a replacement character into the password.
		f.fault(firstInvalid(text), "", "is not UTF-8; save the file as UTF-8")
	case listsMoreThan(text, MaxHosts):
		*faults = *tooManyHosts()
	default:
		if err := f.document(); err != nil {
			f.stop(err)
		}
	}
	return f.rows
}

func firstInvalid(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return len(text)
}

func (f *jsonFile) lineAt(offset int) int {
	if offset < f.counted {
		f.counted, f.line = 0, 1
	}
	f.line += countLines(f.text[f.counted:offset])
	f.counted = offset
	return f.line
}

func (f *jsonFile) fault(offset int, path, message string) {
	f.faults.add(f.lineAt(offset), path, message)
}

// next is the offset of the next value.
func (f *jsonFile) next() int {
	return len(f.text) - len(strings.TrimLeft(f.text[f.decoder.InputOffset():], jsonSpace+",:"))
}

// shapeError is valid JSON that is no inventory.
type shapeError string

func (e shapeError) Error() string { return string(e) + "; " + jsonShape }

// stop reports what ends the reading. The library's words are not used, because they quote the file.
func (f *jsonFile) stop(err error) {
	if shape, ok := errors.AsType[shapeError](err); ok {
		f.fault(int(f.decoder.InputOffset()), "", shape.Error())
		return
	}
	// A decoder's offsets are not the file's once it has been asked for tokens.
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(f.text), new(struct{})))
	if !ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		f.fault(len(strings.TrimRight(f.text, jsonSpace)), "", "the file ends before its JSON does, so it may have been cut short")
		return
	}
	offset := max(int(syntax.Offset)-1, 0)
	before := strings.TrimRight(f.text[:offset], jsonSpace)
	hint := "look for a missing comma, quote or bracket, or a backslash that is not doubled"
	switch rest := f.text[offset:]; {
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "#"):
		hint = "JSON has no comments"
	case strings.HasSuffix(before, ",") && strings.IndexAny(rest, "]}") == 0:
		hint = "remove the comma before the closing bracket"
	case strings.IndexAny(rest, "'‘“") == 0:
		hint = `JSON's quotes are straight and double: "`
	case !startsLikeJSON(f.text):
		hint = "send CSV as text/csv"
	}
	f.fault(offset, "", "is not valid JSON; "+hint)
}

func (f *jsonFile) document() error {
	open, err := f.decoder.Token()
	switch {
	case err != nil:
		return err
	case open == json.Delim('['):
		err = f.hosts()
	case open == json.Delim('{'):
		err = f.members()
	default:
		return shapeError("the file holds a lone value")
	}
	if err == nil && strings.Trim(f.text[f.decoder.InputOffset():], jsonSpace) != "" {
		return shapeError("more follows the end of the inventory")
	}
	return err
}

func (f *jsonFile) members() error {
	for seen := false; f.decoder.More(); seen = true {
		key, err := f.decoder.Token()
		switch {
		case err != nil:
			return err
		case key != "hosts":
			return shapeError(fmt.Sprintf("%.60q is not a field of an inventory", key))
		case seen:
			return shapeError(`"hosts" is given twice`)
		}
		switch open, err := f.decoder.Token(); {
		case err != nil:
			return err
		case open != json.Delim('['):
			return shapeError(`"hosts" is not a list`)
		}
		if err := f.hosts(); err != nil {
			return err
		}
	}
	_, err := f.decoder.Token()
	return err
}

func (f *jsonFile) hosts() error {
	for f.decoder.More() {
		start := f.next()
		row := Row{Line: f.lineAt(start), format: JSON}
		err := f.decoder.Decode(&row.Host)
		mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
		switch {
		case isMistyped:
			f.faults.add(row.Line, strings.TrimPrefix(mistyped.Field, "HostFields."), "must be "+kindInWords(mistyped.Type))
		case err != nil:
			// encoding/json has no type for this error.
			name, unknown := strings.CutPrefix(err.Error(), "json: unknown field ")
			if !unknown {
				return err
			}
			f.faults.add(row.Line, fmt.Sprintf("%.60s", name), "is not a field that Reeve knows here; a host has name, macs, bmc, labels, dpus, bootAddresses, maintenance, desiredPowerState and unmanagedNetwork")
		default:
			if key := repeatedKey(f.text[start:f.decoder.InputOffset()]); key != "" {
				f.faults.add(row.Line, fmt.Sprintf("%.60q", key), "is given twice in one object")
			} else {
				f.rows = append(f.rows, row)
			}
		}
	}
	_, err := f.decoder.Token()
	return err
}

func kindInWords(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Slice:
		return "a list, in square brackets"
	}
	return "an object, in braces"
}

// stringEnd is the offset of the quote that closes the string which opens at start.
func stringEnd(text string, start int) int {
	i := start + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return min(i, len(text))
}

// listsMoreThan counts the commas of the outermost list, far faster than decoding its hosts.
func listsMoreThan(text string, limit int) bool {
	depth, listDepth := 0, -1
	for i := 0; i < len(text) && limit > 0; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i)
		case '[':
			if depth++; listDepth < 0 {
				listDepth = depth
			}
		case '{':
			depth++
		case ',':
			if depth == listDepth {
				limit--
			}
		case ']', '}':
			depth--
		}
	}
	return limit == 0
}

// repeatedKey finds, in valid JSON, a key of which encoding/json would silently keep the last value.
func repeatedKey(text string) string {
	// Far above any valid host's, so that the search stays short.
	const mostKeys = 1000
	keys, starts := make([]string, 0, 32), make([]int, 0, 8)
	for i, last := 0, ""; i < len(text) && len(keys) < mostKeys; i++ {
		switch text[i] {
		case '"':
			end := stringEnd(text, i)
			last, i = text[i+1:end], end
		case '{':
			starts = append(starts, len(keys))
		case '}':
			keys, starts = keys[:starts[len(starts)-1]], starts[:len(starts)-1]
		case ':':
			if slices.Contains(keys[starts[len(starts)-1]:], last) {
				return last
			}
			keys = append(keys, last)
		}
	}
	return ""
}
