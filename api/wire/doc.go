// Package wire holds the JSON bodies of the API, for its server and its client alike. The field
// tags are the source of the OpenAPI document. In a request, a nil field is one that is not given.
package wire
