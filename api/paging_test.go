package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

type item struct {
	ID                 any
	Name, Tenant, Kind string
}

// walk reads a list one item a page, and checks that every page gives the same position.
func (n *node) walk(token, path string, between func()) (items []item) {
	n.t.Helper()
	var position int64
	for cursor := ""; ; between() {
		got := n.send(token, http.MethodGet, wire.BasePath+path+"&limit=1&cursor="+cursor, "")
		var page wire.List[item]
		if json.Unmarshal([]byte(got.body), &page) != nil || page.Items == nil ||
			cursor != "" && (page.Position != position || len(page.Items) != 1) {
			n.t.Fatalf("%s after position %d: got %d %s", path, position, got.status, got.body)
		}
		if items, cursor, position = append(items, page.Items...), page.Next, page.Position; cursor == "" {
			return items
		}
	}
}

func TestListsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	hosts := each(s.rack(4, sim.Config{}), (*sim.Machine).Name)
	tokens := map[string]string{"admin": adminToken, "a": s.newTenant("a"), "a-b": s.newTenant("a-b")}
	for i, owner := range []string{"a-b/x", "a/y", "a/x"} {
		tenant, name, _ := strings.Cut(owner, "/")
		request := idle(name)
		request.Host, request.Labels = hosts[i], map[string]string{"role": name, "list": "p,q=r"}
		instance := must(s.as(tokens[tenant]).CreateInstance(ctx, request))(t)
		must(s.admin.UpdateHost(ctx, hosts[i], label(i%2)))(t)
		if name == "y" {
			must(s.admin.AcceptInstance(ctx, instance.ID))(t)
		}
	}
	changes := 0
	change := func() {
		changes++
		must(s.admin.UpdateHost(ctx, hosts[3], label(changes+1)))(t)
	}
	fill := strings.NewReplacer("H0", hosts[0], "H1", hosts[1], "H2", hosts[2], "H3", hosts[3])
	for request, want := range map[string]string{
		"admin /hosts?":                          "H0 H1 H2 H3",
		"admin /hosts?name=H1":                   "H1",
		"admin /hosts?state=Ready":               "H3",
		"admin /hosts?state=Assigned":            "H0 H1 H2",
		"admin /hosts?status=Ready":              "H1",
		"admin /hosts?label=n=0":                 "H0 H2",
		"admin /hosts?label=n=0&tenant=a":        "H2",
		"admin /hosts?problem=true":              "",
		"admin /instances?":                      "a/x a/y a-b/x",
		"admin /instances?name=x":                "a/x a-b/x",
		"admin /instances?host=H0":               "a-b/x",
		"admin /instances?tenant=a-b":            "a-b/x",
		"admin /instances?state=Assigned/Ready":  "a/y",
		"a /instances?":                          "a/x a/y",
		"a /instances?status=Provisioning":       "a/x",
		"a /instances?label=role=y":              "a/y",
		"a /instances?label=list=p,q=r":          "a/x a/y",
		"a /instances?label=role=y&label=list=p": "",
		"a /instances?tenant=a-b":                "",
		"a /instances?host=H0":                   "",
		"admin /tenants?":                        "a a-b default",
		"admin /tenants?name=a":                  "a",
		"admin /operator-tokens?":                "",
		"admin /nodes?":                          "first",
	} {
		who, path, _ := strings.Cut(fill.Replace(request), " ")
		names := each(s.walk(tokens[who], path, change), func(i item) string {
			if strings.HasPrefix(path, "/instances") {
				return i.Tenant + "/" + i.Name
			}
			return i.Name
		})
		if got := strings.Join(names, " "); got != fill.Replace(want) {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}

	// A history ends at its position, however much happens while it is read.
	events := fmt.Sprintf("/hosts/%s/events?order=", hosts[3])
	newest := s.walk(adminToken, events+"newest", func() {})
	oldest := s.walk(adminToken, events+"oldest", change)
	if slices.Reverse(newest); !slices.Equal(oldest, newest) || oldest[0].Kind != "host-registered" {
		t.Errorf("oldest first: %v\nnewest first, reversed: %v", oldest, newest)
	}
}
