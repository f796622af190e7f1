package inventory

import (
	"fmt"
	"strings"
)

// maxProblems bounds the problems that an Error lists.
const maxProblems = 1000

// Problem is one fault of a file.
type Problem struct {
	// Line counts from 1, and is 0 for a fault of the whole file.
	Line int
	// Column is a CSV column's name or a JSON field's path, if one is at fault.
	Column  string
	Message string
}

func (p Problem) String() string {
	var parts []string
	if p.Line > 0 {
		parts = append(parts, fmt.Sprintf("line %d", p.Line))
	}
	if p.Column != "" {
		parts = append(parts, p.Column)
	}
	return strings.Join(append(parts, p.Message), ": ")
}

// Error is all that is wrong with a file.
type Error struct {
	// Problems holds the first thousand, in the file's order.
	Problems []Problem
	Count    int
	// TooLarge says that the file is past MaxHosts or MaxBytes.
	TooLarge bool
}

func (e *Error) Error() string {
	if e.Count == 1 {
		return e.Problems[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", e.Problems[0], e.Count-1)
}

func (e *Error) add(line int, column, message string) {
	if e.Count++; len(e.Problems) < maxProblems {
		e.Problems = append(e.Problems, Problem{Line: line, Column: column, Message: message})
	}
}

func tooLarge(message string) *Error {
	return &Error{Problems: []Problem{{Message: message}}, Count: 1, TooLarge: true}
}

func tooManyHosts() *Error {
	return tooLarge(fmt.Sprintf("the file lists more than %d hosts; split it, and import each part", MaxHosts))
}
