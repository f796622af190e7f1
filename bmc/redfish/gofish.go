package redfish

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

// maxRepairedBytes bounds the search for mistyped values, which decodes once for each value.
const maxRepairedBytes = 128 << 10

// getResource reads a resource into gofish's type for it. gofish keeps links and actions private, so
// the caller gets those that it needs from the same reply, in extra.
func getResource[T any, P schemas.GenericSchemaObjectPointer[T]](v *conversation, uri string, extra any) (T, *failure) {
	resource, err := schemas.GetObject[T, P](gofishClient[T]{v: v, extra: extra}, uri)
	if err == nil {
		return *resource, nil
	}
	f, isFailure := errors.AsType[*failure](err)
	if !isFailure {
		f = fail(driver.Temporary, "the reply to GET %s cannot be read (%s)", v.quote(uri), v.quote(err.Error()))
	}
	return *new(T), f
}

// decodeResource is getResource for a body that has been read already, perhaps as part of its collection.
func decodeResource[T any](body []byte, resource *T, extra any) error {
	if extra != nil {
		_ = json.Unmarshal(body, extra) // What is mistyped stays empty.
	}
	if json.Unmarshal(body, resource) == nil {
		return nil
	}
	*resource = *new(T)
	return json.Unmarshal(withoutMistyped[T](body), resource)
}

// gofishClient lets gofish read a T through a conversation, with its login, time limits and pinned
// certificate. It has none of the interface's methods that write.
type gofishClient[T any] struct {
	schemas.Client
	v     *conversation
	extra any // may be nil
}

func (gofishClient[T]) GetSettings() schemas.ClientSettings { return schemas.ClientSettings{} }

func (c gofishClient[T]) Get(uri string) (*http.Response, error) {
	var body json.RawMessage
	answer, f := c.v.get(uri, &body)
	if f != nil {
		return nil, f
	}
	body = withoutMistyped[T](body)
	if c.extra != nil {
		_ = json.Unmarshal(body, c.extra) // What is mistyped stays empty.
	}
	return &http.Response{StatusCode: answer.status, Header: answer.header, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

// withoutMistyped sets to null each value that a T cannot take, since gofish would reject the whole
// resource for it.
func withoutMistyped[T any](body []byte) []byte {
	if len(body) > maxRepairedBytes || json.Unmarshal(body, new(T)) == nil {
		return body
	}
	var document any
	_ = json.Unmarshal(body, &document) // The body is JSON. A number that is out of range becomes null.
	body, _ = json.Marshal(keepFitting(document, func(candidate any) bool {
		encoded, _ := json.Marshal(candidate)
		return json.Unmarshal(encoded, new(T)) == nil
	}))
	return body
}

// keepFitting tries the parts of a value one by one, so that a bad field costs none of its neighbours.
func keepFitting(value any, fits func(any) bool) any {
	if fits(value) {
		return value
	}
	if object, ok := value.(map[string]any); ok && fits(map[string]any{}) {
		for name, field := range object {
			object[name] = keepFitting(field, func(part any) bool { return fits(map[string]any{name: part}) })
		}
		return object
	}
	if list, ok := value.([]any); ok && fits([]any{}) {
		for i, item := range list {
			list[i] = keepFitting(item, func(part any) bool { return fits([]any{part}) })
		}
		return list
	}
	return nil
}
