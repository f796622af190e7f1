package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

const securityScheme = "token"

// encoding/json reads "Count" as "count". Unless huma refuses such a key, its value is decoded unchecked.
func init() { huma.ValidateStrictCasing = true }

func humaConfig() huma.Config {
	format := huma.Format{Marshal: writeJSON, Unmarshal: readJSON}
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info: &huma.Info{Title: "Reeve", Version: "1", Description: "Rents out and looks after physical servers.\n\n" +
				"`x-permission` is the permission that an operation needs, and `x-role` says whether tenants have it. " +
				"An operator has every permission, across tenants. " +
				"A read-only operator token has those that end in `:read`."},
			Servers:  []*huma.Server{{URL: "/"}},
			Security: []map[string][]string{{securityScheme: {}}},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{securityScheme: {Type: "http", Scheme: "bearer",
					Description: "The admin token, an operator token or a tenant's token."}},
			},
		},
		Formats: map[string]huma.Format{jsonType: format, "json": format}, DefaultFormat: jsonType,
		RejectUnknownQueryParameters: true,
		Transformers:                 []huma.Transformer{restateErrors},
	}
}

// schemaName calls a List[Host] a HostList.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if item, ok := strings.CutPrefix(name, "List"); ok {
		return item + "List"
	}
	return name
}

func schemaOf[T any](rt *router) *huma.Schema {
	return rt.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func (rt *router) describe(r *route) huma.Operation {
	role := wire.RoleOperator
	if r.permission.GrantedTo(wire.RoleTenant) {
		role = wire.RoleTenant
	}
	operation := huma.Operation{
		OperationID: r.id, Method: r.method, Path: wire.BasePath + r.path, Summary: r.summary, Description: r.description,
		Tags: []string{strings.Split(r.path, "/")[1]}, DefaultStatus: cmp.Or(r.status, http.StatusOK),
		// The gate has read the body within its own limits. This also lifts the gate's deadline.
		MaxBodyBytes: -1, BodyReadTimeout: -1,
		Extensions: map[string]any{"x-role": role, "x-permission": r.permission},
		Responses: map[string]*huma.Response{"default": {Description: "A problem document, whose code names the error.",
			Content: map[string]*huma.MediaType{problem.ContentType: {Schema: schemaOf[wire.Problem](rt)}}}},
	}
	if r.takesKey {
		operation.Parameters = []*huma.Param{{Name: keyHeader, In: "header",
			Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(maxKeyLength)},
			Description: fmt.Sprintf("Makes a retry safe: for %.0f hours, unless the site has chosen another time, the same "+
				"request with the same key gets the first result.", DefaultKeyRetention.Hours())}}
	}
	if r.conditional {
		operation.Parameters = append(operation.Parameters, preconditionParameters()...)
	}
	if r.document != nil {
		r.document(&operation)
	}
	return operation
}

// addDocument comes after every route. The document is encoded when it is first asked for, which spares each start.
func (rt *router) addDocument() {
	document := rt.huma.OpenAPI()
	schemas := document.Components.Schemas.Map()
	// huma adds its own error types, which restateErrors keeps from ever being sent.
	delete(schemas, "ErrorModel")
	delete(schemas, "ErrorDetail")
	code := schemas["Problem"].Properties["code"]
	code.Description += "\n"
	for _, known := range problem.Codes {
		code.Enum = append(code.Enum, known.Code)
		code.Description += fmt.Sprintf("\n- `%s` (%d): %s", known.Code, known.Status, known.Meaning)
	}
	encode := sync.OnceValues(func() ([]byte, error) {
		text, err := json.MarshalIndent(document, "", "  ")
		return append(text, '\n'), err
	})
	rt.engine.GET("/openapi.json", func(c *gin.Context) {
		text, err := encode()
		if err != nil {
			problem.Write(c.Writer, problem.New(wire.CodeInternal, "the OpenAPI document cannot be encoded: "+err.Error()))
			return
		}
		c.Data(http.StatusOK, jsonType, text)
	})
}
