//go:build e2e

package compat

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

func TestTheServerOffersAllThatTheReleaseDid(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		released := rig.Run(t, rig.Options{Binary: b.released, Settings: shortPauses})
		current := rig.Run(t, rig.Options{Binary: b.current, Settings: shortPauses})
		reportEach(t, "series that a new node no longer has",
			scrapeNode(t, released).series().missingFrom(scrapeNode(t, current).series()))

		document := documentOf(t, released)
		reportEach(t, "changes to the OpenAPI document that break a client", apiBreaks(document, documentOf(t, current)))

		was, now := probeRoutes(t, released, document), probeRoutes(t, current, document)
		for _, request := range sortedKeys(was) {
			if was[request] != now[request] {
				t.Errorf("%s: got %s, and the release answers %s", request, now[request], was[request])
			}
		}
	})
}

func documentOf(t *testing.T, n *rig.Node) *apiDocument {
	t.Helper()
	var document apiDocument
	_, err := n.Call(t.Context(), http.MethodGet, "/openapi.json", nil, &document)
	must(t, err)
	if len(document.Paths) == 0 {
		t.Fatal("the OpenAPI document has no route")
	}
	return &document
}

// Routes that no OpenAPI document has, on the API listener and on the boot listener.
var (
	plainPaths = []string{"/healthz", "/readyz", "/metrics", "/", "/console/", "/api/v1/absent"}
	bootPaths  = []string{
		"/boot.ipxe", "/api/v0/pxe/boot?mac=02:00:00:00:00:01", "/files/absent", "/ipxe/absent",
		"/api/v0/attempts/absent/0/phone-home", "/api/v0/attempts/absent/0/installed",
		"/api/v0/attempts/absent/0/failed", "/api/v0/attempts/absent/0/cloud-init/meta-data",
	}
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// probeRoutes calls every route of a document in every role, for things that do not exist, and gives the answer to
// each request. That shows who may use a route, and which status goes with an error code.
func probeRoutes(t *testing.T, n *rig.Node, document *apiDocument) map[string]string {
	admin := operatorOf(t, n)
	tenant := admin.do(http.MethodPost, "/tenants", object{"name": "acme"})
	reader := admin.do(http.MethodPost, "/operator-tokens", object{"name": "reader", "readOnly": true})
	tokens := map[string]string{
		"nobody": "", "a tenant": field(t, tenant, "token"), "a reader": field(t, reader, "token"), "the admin": admin.token,
	}

	answers := map[string]string{}
	// The order matters: the site is paused, and then resumed.
	for _, route := range sortedKeys(document.Paths) {
		url := n.APIURL + pathParameter.ReplaceAllString(route, "absent")
		for _, method := range sortedKeys(document.Paths[route]) {
			var content object
			if len(document.Paths[route][method].RequestBody.Content) > 0 {
				content = object{}
			}
			method = strings.ToUpper(method)
			for _, role := range sortedKeys(tokens) {
				answers[method+" "+route+" as "+role] = probe(t, method, url, tokens[role], content)
			}
		}
	}
	// A wrong method tells a route that is there from one that is not, where a GET gets 404 from both.
	for _, method := range []string{http.MethodGet, http.MethodDelete} {
		for _, path := range plainPaths {
			answers[method+" "+path] = probe(t, method, n.APIURL+path, "", nil)
		}
		for _, path := range bootPaths {
			answers[method+" "+path] = probe(t, method, n.BootURL+path, "", nil)
		}
	}
	return answers
}

// probe gives an answer's status, with its error code or else its media type.
func probe(t *testing.T, method, url, token string, content object) string {
	t.Helper()
	response := caller{t: t, token: token}.send(method, url, content)
	defer response.Body.Close()
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // An empty answer has none.
	if mediaType != "application/problem+json" {
		return fmt.Sprint(response.StatusCode, " ", mediaType)
	}
	var problem struct{ Code string }
	must(t, json.NewDecoder(response.Body).Decode(&problem))
	return fmt.Sprint(response.StatusCode, " ", problem.Code)
}
