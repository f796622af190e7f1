package inventory

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

const jsonSpace = " \t\r\n"

// jsonScanner cuts a file into values for encoding/json, whose own Decoder holds a value whole, however large, and
// knows no lines.
type jsonScanner struct {
	text           *bufio.Reader
	startsLikeJSON bool
	// line is the line of the next byte. valueLine is where the last value began.
	line, valueLine int
	// last is the last byte read that is not a space, and lastLine its line.
	last     byte
	lastLine int
	buffer   []byte
}

// syntaxError is where a file stops being JSON.
type syntaxError struct {
	line    int
	message string
}

func (e *syntaxError) Error() string { return e.message }

func isJSONSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func startsValue(c byte) bool { return strings.IndexByte(`[{"-0123456789tfn`, c) >= 0 }

// buffered gives the next bytes without reading past them.
func (s *jsonScanner) buffered() ([]byte, error) {
	if _, err := s.text.Peek(1); err != nil {
		return nil, err
	}
	return s.text.Peek(s.text.Buffered())
}

// pass reads past bytes that have been looked at.
func (s *jsonScanner) pass(seen []byte) {
	for _, c := range seen {
		if c == '\n' {
			s.line++
		} else if !isJSONSpace(c) {
			s.last, s.lastLine = c, s.line
		}
	}
	_, _ = s.text.Discard(len(seen)) // They are in the buffer.
}

// peek reads past spaces, and shows the byte after them.
func (s *jsonScanner) peek() (byte, error) {
	for {
		next, err := s.buffered()
		if err != nil {
			return 0, err
		}
		spaces := 0
		for spaces < len(next) && isJSONSpace(next[spaces]) {
			spaces++
		}
		if s.pass(next[:spaces]); spaces < len(next) {
			return next[spaces], nil
		}
	}
}

// accept reads past a byte, if it comes next.
func (s *jsonScanner) accept(want byte) bool {
	c, err := s.peek()
	if err != nil || c != want {
		return false
	}
	s.pass([]byte{c})
	return true
}

// eachItem reads a list or an object whose opening bracket comes next.
func (s *jsonScanner) eachItem(closing byte, read func() error) error {
	if _ = s.accept('[') || s.accept('{'); s.accept(closing) {
		return nil
	}
	for {
		if err := read(); err != nil || s.accept(closing) {
			return err
		}
		if !s.accept(',') {
			return s.unexpected()
		}
	}
}

// key reads the key of an object's member, and the colon after it.
func (s *jsonScanner) key() (string, error) {
	if c, _ := s.peek(); c != '"' {
		return "", s.unexpected()
	}
	quoted, err := s.validValue()
	if err != nil {
		return "", err
	}
	if !s.accept(':') {
		return "", s.unexpected()
	}
	return unquote(quoted), nil
}

// value reads as much as is the next value if the file is valid.
func (s *jsonScanner) value() (string, error) {
	if c, err := s.peek(); err != nil || !startsValue(c) {
		return "", s.unexpected()
	}
	s.valueLine, s.buffer = s.line, s.buffer[:0]
	for extent := (valueExtent{}); ; {
		next, err := s.buffered()
		if errors.Is(err, io.EOF) {
			return string(s.buffer), nil
		}
		if err != nil {
			return "", err
		}
		n, complete := extent.follow(next)
		s.buffer = append(s.buffer, next[:n]...)
		s.pass(next[:n])
		if len(s.buffer) > maxRowBytes || extent.values > maxHostValues {
			// A missing quote or bracket also makes a value run on.
			if syntax := s.findSyntaxError(string(s.buffer)); syntax != nil {
				return "", syntax
			}
			return "", errLargeValue
		}
		if complete {
			return string(s.buffer), nil
		}
	}
}

func (s *jsonScanner) validValue() (string, error) {
	text, err := s.value()
	if err != nil {
		return "", err
	}
	return text, s.checkSyntax(text)
}

// valueExtent finds the end of a value by its quotes and brackets.
type valueExtent struct {
	// values is off by at most one for each list or object.
	depth, values   int
	quoted, escaped bool
}

// follow gives how many of the next bytes belong to the value.
func (e *valueExtent) follow(next []byte) (n int, complete bool) {
	for i, c := range next {
		switch {
		case e.escaped:
			e.escaped = false
		case e.quoted:
			if e.quoted, e.escaped = c != '"', c == '\\'; !e.quoted && e.depth == 0 {
				return i + 1, true
			}
		case c == '"':
			e.quoted = true
		case c == '{', c == '[':
			e.depth++
			e.values++
		case e.depth == 0 && (c == ',' || c == '}' || c == ']' || isJSONSpace(c)):
			return i, true
		case c == ',':
			e.values++
		case c == '}', c == ']':
			if e.depth--; e.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(next), false
}

// checkSyntax checks the value that has just been read.
func (s *jsonScanner) checkSyntax(value string) error {
	if json.Valid([]byte(value)) {
		return nil
	}
	if syntax := s.findSyntaxError(value); syntax != nil {
		return syntax
	}
	return s.unexpected()
}

// findSyntaxError gives nil for a value that is valid as far as it goes.
func (s *jsonScanner) findSyntaxError(value string) *syntaxError {
	// No JSON holds a zero byte, so the error is at this one unless there is an earlier.
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(value+"\x00"), new(json.RawMessage)))
	if !ok || int(syntax.Offset) > len(value) || strings.HasSuffix(syntax.Error(), "exceeded max depth") {
		return nil
	}
	before, rest := value[:syntax.Offset-1], value[syntax.Offset-1:]
	afterComma := strings.HasSuffix(strings.TrimRight(before, jsonSpace), ",")
	return s.explain(s.valueLine+strings.Count(before, "\n"), afterComma, rest, notJSON)
}

const notJSON = "is not valid JSON; look for a missing comma, quote or bracket, or a backslash that is not doubled"

// unexpected is the error for whatever comes next.
func (s *jsonScanner) unexpected() error { return s.refuseNext(notJSON) }

// end checks that nothing comes next.
func (s *jsonScanner) end() error {
	if _, err := s.peek(); errors.Is(err, io.EOF) {
		return nil
	}
	return s.refuseNext("more follows the end of the inventory" + jsonShape)
}

func (s *jsonScanner) refuseNext(otherwise string) error {
	if _, err := s.peek(); errors.Is(err, io.EOF) {
		return &syntaxError{s.lastLine, "the file ends before its JSON does, so it may have been cut short"}
	} else if err != nil {
		return err
	}
	rest, _ := s.text.Peek(len("“")) // The file may end sooner.
	return s.explain(s.line, s.last == ',', string(rest), otherwise)
}

func (s *jsonScanner) explain(line int, afterComma bool, rest, otherwise string) *syntaxError {
	var hint string
	switch {
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"), strings.HasPrefix(rest, "#"):
		hint = "JSON has no comments"
	case afterComma && strings.IndexAny(rest, "]}") == 0:
		hint = "remove the comma before the closing bracket"
	case strings.IndexAny(rest, "'‘“") == 0:
		hint = `JSON's quotes are straight and double: "`
	case !s.startsLikeJSON:
		hint = "send CSV as text/csv"
	default:
		return &syntaxError{line, otherwise}
	}
	return &syntaxError{line, "is not valid JSON; " + hint}
}
