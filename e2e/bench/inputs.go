//go:build bench

package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sort"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
)

const shortScript = "#!ipxe\nexit\n"

var (
	smallInstance = wire.InstanceFields{IPXEScript: shortScript, Completion: "none"}
	noSuchLabel   = map[string]string{"gpu": "none-such"}
)

// filled adds random letters up to the size, so that PostgreSQL cannot compress the text away.
func filled(start string, size int) string {
	text := []byte(start)
	for len(text) < size {
		text = append(text, strings.ToLower(rand.Text())...)
	}
	return string(text[:max(size, len(start))])
}

func largestScript() string { return filled(shortScript+"# ", lifecycle.MaxScriptBytes) }

func plainUserData(size int) string { return filled("#cloud-config\ntimezone: UTC\n# ", size) }

func longLabels() map[string]string {
	labels := map[string]string{}
	for range spec.MaxLabels {
		labels[filled("k", spec.MaxLabelKeyLength)] = filled("v", spec.MaxLabelValueLength)
	}
	return labels
}

func shortItems(n int) string { return "[" + strings.TrimSuffix(strings.Repeat("a,", n), ",") + "]" }

// nestedAutoinstall is short as it is sent, and long once each item has its own line and indentation.
func nestedAutoinstall(depth, items int) string {
	return "#cloud-config\nautoinstall:\n  version: 1\n  x: " + strings.Repeat("{a: ", depth) + shortItems(items) +
		strings.Repeat("}", depth) + "\n"
}

// costliestFields has every field at its limit. Its YAML has as many items as the node takes, which is found by trial
// on one of the tenant's instances.
func (s *site) costliestFields(token, instanceID string) wire.InstanceFields {
	fields := wire.InstanceFields{IPXEScript: largestScript(), Labels: longLabels(), Completion: "phone-home"}
	grow := func(field *string, size int, text func(items int) string) {
		withItems := func(items int) string { return filled(text(items)+"# ", size) }
		tooMany := sort.Search(size/2, func(items int) bool {
			*field = withItems(items)
			answer := sendOne(s.ctx, s.request(token, http.MethodPatch, "/instances/"+instanceID, wire.InstanceChange{
				UserData: &fields.UserData, NetworkConfig: &fields.NetworkConfig, Completion: &fields.Completion}))
			if !answer.accepted() && (items == 0 || answer.status/100 != 4) {
				must(fmt.Errorf("YAML with %d items got %d: %s", items, answer.status, answer.cause))
			}
			return !answer.accepted()
		})
		*field = withItems(tooMany - 1)
	}
	grow(&fields.UserData, lifecycle.MaxUserDataBytes, func(items int) string { return nestedAutoinstall(4, items) })
	grow(&fields.NetworkConfig, lifecycle.MaxNetworkConfigBytes, func(items int) string {
		return "version: 2\nethernets:\n  eth0:\n    nameservers:\n      search: " + shortItems(items) + "\n"
	})
	return fields
}

// largeFields are as long as the limits allow, and cheap to parse.
func largeFields() wire.InstanceFields {
	return wire.InstanceFields{
		IPXEScript: largestScript(), UserData: plainUserData(lifecycle.MaxUserDataBytes), Completion: "none",
	}
}

// newTenant gives its token.
func (s *site) newTenant(name string) string {
	return got(s.api.CreateTenant(s.ctx, wire.NewTenant{Name: name})).Token
}

// createFor gives the ids of a tenant's new instances.
func (s *site) createFor(tenant, prefix string, n int, fields wire.InstanceFields) (ids []string) {
	// The answer to a batch repeats the labels for each instance.
	const batch = 250
	fields.Tenant = tenant
	for len(ids) < n {
		for _, instance := range s.create(fmt.Sprint(prefix, len(ids), "-"), min(batch, n-len(ids)), fields) {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}

func (s *site) createRequest(token, name string, fields wire.InstanceFields) request {
	return s.request(token, http.MethodPost, "/instances", wire.NewInstance{Name: name, InstanceFields: fields})
}

func (s *site) batchRequest(token, prefix string, count int, fields wire.InstanceFields) request {
	r := s.request(token, http.MethodPost, "/instances/batch",
		wire.NewBatch{NamePrefix: prefix, Count: count, InstanceFields: fields})
	r.timeout = longTimeout
	return r
}

// batchOfOneTooMany needs one host more than is free.
func (s *site) batchOfOneTooMany(token string) request {
	rented := 0
	for _, tenant := range got(s.api.Tenants(s.ctx)).Items {
		rented += tenant.Instances
	}
	return s.batchRequest(token, "too-many", min(wire.MaxBatch, len(s.machines)-rented+1), smallInstance)
}
