package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

const jsonType = "application/json"

// writeJSON does not report a caller that has left, over which huma would panic.
func writeJSON(w io.Writer, value any) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, _ = body.WriteTo(w)
	return nil
}

// readJSON quotes nothing of the body, which may hold a secret.
func readJSON(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	// The decoder would put other characters in their place, and so change a script or a password.
	if !utf8.Valid(body) {
		return errors.New("is not UTF-8")
	}
	err := json.Unmarshal(body, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("is not valid JSON: it goes wrong at byte %d of %d", syntax.Offset, len(body))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("has a value that does not fit at byte %d, in the field %q", mismatch.Offset, mismatch.Field)
	}
	return err
}

// restateErrors turns huma's own errors into problems, without the values that huma would echo.
func restateErrors(_ huma.Context, _ string, body any) (any, error) {
	const maxListed = 100
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	code := wire.CodeInternal
	switch model.Status {
	case http.StatusBadRequest:
		code = wire.CodeMalformed
	case http.StatusUnprocessableEntity:
		code = wire.CodeInvalid
	}
	if len(model.Errors) == 0 {
		return problem.New(code, model.Detail), nil
	}
	fields := make([]wire.FieldError, min(len(model.Errors), maxListed))
	for i := range fields {
		fields[i] = restate(model.Errors[i])
	}
	slices.SortStableFunc(fields, func(a, b wire.FieldError) int { return cmp.Compare(a.Field, b.Field) })
	return problem.ForFields(code, fields, len(model.Errors)), nil
}

func restate(detail *huma.ErrorDetail) wire.FieldError {
	const maxFieldBytes = 200
	where, field, _ := strings.Cut(detail.Location, ".")
	message := detail.Message
	if missing, ok := strings.CutPrefix(message, "expected required property "); ok {
		field, message = strings.TrimPrefix(field+"."+strings.TrimSuffix(missing, " to be present"), "."), "is required"
	} else if message == "unexpected property" {
		message = "is not a field of this request; /openapi.json lists those that are"
	}
	return wire.FieldError{Field: spec.Printable(cmp.Or(field, where), maxFieldBytes), Message: message}
}
