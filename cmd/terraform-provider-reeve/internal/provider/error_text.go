package provider

import (
	"errors"
	"fmt"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

// errorText gives an error's text with nothing that a terminal obeys, since a machine may have written some of it.
func errorText(err error) string {
	text := err.Error()
	if problem, refused := errors.AsType[*wire.Problem](err); refused {
		for _, fault := range problem.Errors {
			if !strings.Contains(text, fault.Message) {
				text += "\n  " + fault.Field + ": " + fault.Message
			}
		}
	}
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return spec.PrintableRune(r)
	}, text)
}

// alreadyExists refuses to take over what may be somebody else's.
func alreadyExists(d description, name, id string) error {
	return fmt.Errorf("the %s %s exists, and is not in this state. To manage it here, run:\n\n"+
		"  tofu import reeve_%s.NAME %s\n\nOtherwise choose another name", d.noun, name, d.name, id)
}

// explained is an error in the words of an explanation.
type explained struct {
	text  string
	cause error
}

func (e *explained) Error() string { return e.text }
func (e *explained) Unwrap() error { return e.cause }

// explain says what has happened, and then what Reeve knows of it. Terraform wraps no line that is indented.
func explain(what string, cause error, failure *wire.Failure, explanation wire.Explanation) error {
	parts, console := []string{what}, explanation.Console
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, title+":\n  "+strings.Join(lines, "\n  "))
		}
	}
	if failure != nil {
		section("Failure", []string{"cause:   " + failure.Cause, "reason:  " + failure.Reason, "message: " + failure.Message})
		if failure.Console != "" {
			console = failure.Console
		}
	} else if explanation.Summary != "" {
		parts = append(parts, explanation.Summary)
	}
	if explanation.LastError != "" && (failure == nil || !strings.Contains(failure.Message, explanation.LastError)) {
		section("Last error", []string{explanation.LastError})
	}
	var waits, waysOut []string
	for _, wait := range explanation.Waits {
		waits = append(waits, wait.For)
	}
	for _, way := range explanation.WaysOut {
		waysOut = append(waysOut, way.Command, "    "+way.Effect)
	}
	if failure == nil {
		section("Reeve waits for", waits)
	}
	section("Last lines on the console", strings.FieldsFunc(console, func(r rune) bool { return r == '\n' || r == '\r' }))
	section("Ways out", waysOut)
	if isOutage(cause) {
		parts = append(parts, cause.Error())
	}
	return &explained{strings.Join(parts, "\n\n"), cause}
}
