//go:build e2e

package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
)

// apiDocument is the part of an OpenAPI document on which a client depends.
type apiDocument struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID string
	Parameters  []parameter
	RequestBody body
	Responses   map[string]body
}

type parameter struct {
	Name, In string
	Required bool
	Schema   *schema
}

type body struct {
	Required bool
	Content  map[string]struct {
		Schema *schema
		// Event is the data of each message in a stream.
		Event *schema `json:"x-data-schema"`
	}
}

type schema struct {
	Ref        string `json:"$ref"`
	Type       typeNames
	Format     string
	Enum       []string
	Required   []string
	Properties map[string]*schema
	Items      *schema
	Values     mapValues `json:"additionalProperties"`

	Minimum, Maximum, MinLength, MaxLength, MinItems, MaxItems *float64
}

// typeNames is written as one name, or as a list such as ["string", "null"].
type typeNames []string

func (n *typeNames) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("[")) {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]string)(n))
}

// mapValues is the schema of a map's values. An object that is no map has a boolean in its place.
type mapValues struct{ schema *schema }

func (v *mapValues) UnmarshalJSON(text []byte) error {
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	return json.Unmarshal(text, &v.schema)
}

func (d *apiDocument) resolve(s *schema) *schema {
	if s != nil && s.Ref != "" {
		return d.Components.Schemas[path.Base(s.Ref)]
	}
	return s
}

// direction decides what breaks a client: a request may only ask less of it, and a response only promise more.
type direction string

const (
	inRequest  direction = "request"
	inResponse direction = "response"
)

type apiComparison struct {
	before, after *apiDocument
	breaks        []string
	// compared keeps a schema that many routes share from being reported for each.
	compared map[schemaPair]bool
}

type schemaPair struct {
	before, after *schema
	direction     direction
}

// apiBreaks lists the changes that would break a client of the earlier document.
func apiBreaks(before, after *apiDocument) []string {
	c := &apiComparison{before: before, after: after, compared: map[schemaPair]bool{}}
	for _, route := range sortedKeys(before.Paths) {
		for _, method := range sortedKeys(before.Paths[route]) {
			where := strings.ToUpper(method) + " " + route
			if now, kept := after.Paths[route][method]; kept {
				c.compareOperation(where, before.Paths[route][method], now)
			} else {
				c.report(where, "is gone")
			}
		}
	}
	return c.breaks
}

func (c *apiComparison) report(where, format string, args ...any) {
	c.breaks = append(c.breaks, where+" "+fmt.Sprintf(format, args...))
}

func (c *apiComparison) compareOperation(where string, was, now operation) {
	if was.OperationID != now.OperationID {
		c.report(where, "has the id %s in place of %s", now.OperationID, was.OperationID)
	}
	for _, p := range was.Parameters {
		c.compareSchema(where+" parameter "+p.Name, inRequest, p.Schema, findParameter(now, p).Schema)
	}
	for _, p := range now.Parameters {
		if p.Required && !findParameter(was, p).Required {
			c.report(where, "newly requires the parameter %s", p.Name)
		}
	}
	if now.RequestBody.Required && !was.RequestBody.Required {
		c.report(where, "newly requires a body")
	}
	c.compareBody(where+" request", inRequest, was.RequestBody, now.RequestBody)
	for _, status := range sortedKeys(was.Responses) {
		if response, kept := now.Responses[status]; kept {
			c.compareBody(where+" response "+status, inResponse, was.Responses[status], response)
		} else {
			c.report(where, "no longer answers %s", status)
		}
	}
}

// findParameter returns the zero value if the operation has no such parameter.
func findParameter(o operation, like parameter) parameter {
	for _, p := range o.Parameters {
		if p.Name == like.Name && p.In == like.In {
			return p
		}
	}
	return parameter{}
}

func (c *apiComparison) compareBody(where string, d direction, was, now body) {
	for _, mediaType := range sortedKeys(was.Content) {
		before, after := was.Content[mediaType], now.Content[mediaType]
		c.compareSchema(where+" "+mediaType, d, before.Schema, after.Schema)
		c.compareSchema(where+" event", d, before.Event, after.Event)
	}
}

func (c *apiComparison) compareSchema(where string, d direction, was, now *schema) {
	was, now = c.before.resolve(was), c.after.resolve(now)
	pair := schemaPair{was, now, d}
	if was == nil || c.compared[pair] {
		return
	}
	c.compared[pair] = true
	if now == nil {
		c.report(where, "is gone")
		return
	}
	if was.Format != now.Format {
		c.report(where, "has the format %q in place of %q", now.Format, was.Format)
	}
	if lost := without(was.Enum, now.Enum); len(lost) > 0 {
		c.report(where, "has lost the values %q", lost)
	}
	switch d {
	case inRequest:
		c.compareDemands(where, was, now)
	case inResponse:
		c.compareGuarantees(where, was, now)
	}
	for _, name := range sortedKeys(was.Properties) {
		c.compareSchema(where+" ."+name, d, was.Properties[name], now.Properties[name])
	}
	c.compareSchema(where+"[]", d, was.Items, now.Items)
	c.compareSchema(where+"{}", d, was.Values.schema, now.Values.schema)
}

func (c *apiComparison) compareDemands(where string, was, now *schema) {
	if refused := without(was.Type, now.Type); len(refused) > 0 {
		c.report(where, "no longer takes the type %q", refused)
	}
	if demanded := without(now.Required, was.Required); len(demanded) > 0 {
		c.report(where, "newly requires %q", demanded)
	}
	if len(was.Enum) == 0 && len(now.Enum) > 0 {
		c.report(where, "now takes only %q", now.Enum)
	}
	raised := func(was, now *float64) bool { return now != nil && (was == nil || *now > *was) }
	lowered := func(was, now *float64) bool { return now != nil && (was == nil || *now < *was) }
	if raised(was.Minimum, now.Minimum) || raised(was.MinLength, now.MinLength) || raised(was.MinItems, now.MinItems) ||
		lowered(was.Maximum, now.Maximum) || lowered(was.MaxLength, now.MaxLength) || lowered(was.MaxItems, now.MaxItems) {
		c.report(where, "has narrower limits")
	}
}

func (c *apiComparison) compareGuarantees(where string, was, now *schema) {
	if len(without(now.Type, was.Type)) > 0 || len(now.Type) == 0 && len(was.Type) > 0 {
		c.report(where, "has the type %q in place of %q", now.Type, was.Type)
	}
	if optional := without(was.Required, now.Required); len(optional) > 0 {
		c.report(where, "may now leave out %q", optional)
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(item string) bool { return slices.Contains(some, item) })
}

const sampleDocument = `{
"paths": {"/hosts": {"post": {
	"operationId": "addHost",
	"parameters": [{"name": "limit", "in": "query", "schema": {"type": "integer", "maximum": 5000}}],
	"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/NewHost"}}}},
	"responses": {
		"201": {"content": {"text/event-stream": {"x-data-schema": {"$ref": "#/components/schemas/Host"}}}},
		"default": {"content": {"application/problem+json": {"schema": {"properties": {
			"code": {"type": "string", "enum": ["invalid", "not-found"]}}}}}}}}}},
"components": {"schemas": {
	"NewHost": {"type": "object", "additionalProperties": false, "required": ["name"], "properties": {
		"name": {"type": "string"},
		"maintenance": {"type": ["boolean", "null"]}}},
	"Host": {"type": "object", "required": ["since"], "properties": {
		"since": {"type": "string", "format": "date-time"},
		"labels": {"type": "object", "additionalProperties": {"type": "string"}},
		"dpus": {"type": "array", "items": {"properties": {"slot": {"type": "integer"}}}}}}}}}`

func TestTheAPIComparisonFindsEachKindOfBreak(t *testing.T) {
	checkComparison(t, sampleDocument, []edit{
		{`"/hosts"`, `"/machines"`, "POST /hosts is gone"},
		{`"post"`, `"put"`, "POST /hosts is gone"},
		{`addHost`, `createHost`, "has the id createHost"},
		{`"in": "query"`, `"in": "header"`, "parameter limit is gone"},
		{`"in": "query"`, `"in": "query", "required": true`, "newly requires the parameter limit"},
		{`5000`, `500`, "narrower limits"},
		{`"requestBody": {`, `"requestBody": {"required": true, `, "newly requires a body"},
		{`application/json`, `text/csv`, "request application/json is gone"},
		{`"201"`, `"200"`, "no longer answers 201"},
		{`, "not-found"`, ``, `.code has lost the values ["not-found"]`},
		{`["name"]`, `["name", "maintenance"]`, `newly requires ["maintenance"]`},
		{`"maintenance"`, `"held"`, ".maintenance is gone"},
		{`["boolean", "null"]`, `"boolean"`, `no longer takes the type ["null"]`},
		{`"name": {"type": "string"`, `"name": {"enum": ["a"], "type": "string"`, "now takes only"},
		{`["since"]`, `[]`, `may now leave out ["since"]`},
		{`date-time`, `date`, ".since has the format"},
		{`"since": {"type": "string"`, `"since": {"type": ["string", "null"]`, ".since has the type"},
		{`"additionalProperties": {"type": "string"}`, `"additionalProperties": {}`, ".labels{} has the type"},
		{`"slot"`, `"index"`, ".dpus[] .slot is gone"},

		{`5000`, `9000`, ""},
		{`["name"]`, `[]`, ""},
		{`"not-found"`, `"not-found", "locked"`, ""},
		{`"labels":`, `"pool": {"type": "string"}, "labels":`, ""},
		{`NewHost`, `Registration`, ""},
	}, func(before, after string) []string {
		var documents [2]apiDocument
		must(t, json.Unmarshal([]byte(before), &documents[0]))
		must(t, json.Unmarshal([]byte(after), &documents[1]))
		return apiBreaks(&documents[0], &documents[1])
	})
}
