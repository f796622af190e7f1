//go:build bench

package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/identity"
)

const (
	// These are the limits of docs/limits.md.
	maxBody            = 4 << 20
	maxBatchLabelBytes = 128 << 20
	maxSignalBody      = 64 << 20
	maxInventoryBytes  = 256 << 20
	maxImageURLBytes   = 4096
	maxInventoryHosts  = 200_000

	// hostsForRoutes is enough for every route to have hosts that no other has changed.
	hostsForRoutes = 15 * atOnce

	batchRoute  = "POST /instances/batch"
	importRoute = "POST /hosts/import"
)

// routeInput gives the ith of a route's requests: what stands for the parameter in its path, and the body.
type routeInput func(i int) (parameter string, body any)

// tryEveryRoute sends each route its largest body, padded with spaces to the limit of a body.
func (s *site) tryEveryRoute() {
	images := s.serveImages()
	token := s.newTenant("largest")
	// The instances of this site's tenant name their hosts, and so leave the others to the routes for hosts.
	free := s.machines
	takeHost := func() (machine *sim.Machine) {
		machine, free = free[0], free[1:]
		return machine
	}
	onNewHost := func(fields wire.InstanceFields) wire.InstanceFields {
		fields.Host = takeHost().Name()
		return fields
	}
	ids := numbered(atOnce, func(i int) string {
		return s.createFor("largest", fmt.Sprint("changed", i, "-"), 1, onNewHost(smallInstance))[0]
	})
	costliest := s.costliestFields(token, ids[0])
	inputs := s.operatorInputs(takeHost, images)
	inputs["POST /instances"] = func(int) (string, any) {
		return "", wire.NewInstance{Name: longName(), InstanceFields: onNewHost(costliest)}
	}
	inputs["PATCH /instances/{id}"] = func(i int) (string, any) { return ids[i], changeTo(costliest) }
	inputs["POST /instances/{id}/rescue"] = func(int) (string, any) {
		id := s.createFor("largest", filled("rescued", 20), 1, onNewHost(smallInstance))[0]
		got(s.api.WaitForInstance(s.ctx, id))
		return id, wire.Rescue{IPXEScript: largestScript()}
	}

	routes := slices.DeleteFunc(s.routesWithBodies(), func(route string) bool {
		return route == batchRoute || route == importRoute
	})
	if known := slices.Sorted(maps.Keys(inputs)); !slices.Equal(routes, known) {
		must(fmt.Errorf("the routes that take a body are %q, but e2e/bench has inputs for %q", routes, known))
	}
	for _, route := range routes {
		if strings.Contains(route, " /instances") {
			// The padding may have the node admit fewer at once, so the costly bodies also go without it.
			s.tryRoute(route, token, inputs[route], 0)
			s.tryRoute(route, token, inputs[route], maxBody)
		} else {
			s.tryRoute(route, s.Token(), inputs[route], maxBody)
		}
	}
	s.tryWithoutQuota(costliest)
	s.try("an installer's longest report, with a stale token", func(t *trial) {
		r := s.bootRequest(http.MethodPost, s.stalePath())
		r.body = bytes.Repeat([]byte("a"), maxSignalBody)
		t.replies = sendAtOnce(s.ctx, slices.Repeat([]request{r}, atOnce))
	})
	s.tryInventory("text/csv", s.csvRow)
	s.tryInventory("application/json", s.jsonRow)
}

// tryWithoutQuota has the largest creates refused for a reason that no limit on a body shows.
func (s *site) tryWithoutQuota(fields wire.InstanceFields) {
	token := got(s.api.CreateTenant(s.ctx, wire.NewTenant{Name: "no-quota", HostQuota: new(0)})).Token
	for _, paddedTo := range []int{0, maxBody} {
		r := s.createRequest(token, longName(), fields).withKey()
		r.body = append(r.body, bytes.Repeat([]byte(" "), max(0, paddedTo-len(r.body)))...)
		s.try(fmt.Sprintf("POST /instances, with %d KiB and a quota of 0", len(r.body)>>10), func(t *trial) {
			t.replies = sendAtOnce(s.ctx, slices.Repeat([]request{r}, atOnce))
		})
	}
}

// routesWithBodies asks the node, so that a new route cannot go untried.
func (s *site) routesWithBodies() (routes []string) {
	var document struct {
		Paths map[string]map[string]struct{ RequestBody json.RawMessage }
	}
	got(s.Call(s.ctx, http.MethodGet, "/openapi.json", nil, &document))
	for path, operations := range document.Paths {
		for method, operation := range operations {
			if operation.RequestBody != nil {
				routes = append(routes, strings.ToUpper(method)+" "+strings.TrimPrefix(path, wire.BasePath))
			}
		}
	}
	slices.Sort(routes)
	return routes
}

func (s *site) tryRoute(route, token string, input routeInput, paddedTo int) {
	method, path, _ := strings.Cut(route, " ")
	requests := numbered(atOnce, func(i int) request {
		parameter, body := input(i)
		r := s.request(token, method, strings.NewReplacer("{name}", parameter, "{id}", parameter).Replace(path), body)
		r.body = append(r.body, bytes.Repeat([]byte(" "), max(0, paddedTo-len(r.body)))...)
		return r.withKey()
	})
	s.try(fmt.Sprintf("%s, with %d KiB", route, len(requests[0].body)>>10), func(t *trial) {
		t.replies = sendAtOnce(s.ctx, requests)
		t.needAccepted()
	})
}

func longName() string { return filled("n", spec.MaxNameLength) }

func changeTo(fields wire.InstanceFields) wire.InstanceChange {
	return wire.InstanceChange{
		Labels: fields.Labels, IPXEScript: &fields.IPXEScript, UserData: &fields.UserData,
		NetworkConfig: &fields.NetworkConfig, Completion: &fields.Completion,
	}
}

func (s *site) operatorInputs(takeHost func() *sim.Machine, images string) map[string]routeInput {
	onHost := func(body any) routeInput { return func(int) (string, any) { return takeHost().Name(), body } }
	update := map[string]any{
		"kind": "host", "imageUri": filled(images+"/", lifecycle.MaxImageURILength),
		"targets": numbered(lifecycle.MaxDestinations, func(int) string { return longWord("/redfish/v1/") }),
		// A host's update may name only the components that it has.
		"versions": map[string]string{"BIOS": longWord("v"), "BMC": longWord("v")},
	}
	baseline := maps.Clone(update)
	baseline["selector"], baseline["versions"] = longLabels(), longVersions()
	const mostHosts = 1_000_000_000
	mostPools := append(numbered(identity.MaxPools-1, func(int) string { return longName() }), spec.DefaultPool)
	// Its kind is one that this site never has, so nothing is sent.
	webhook := wire.WebhookFields{
		URL: filled(images+"/", webhooks.MaxURLBytes), Kinds: []string{string(eventlog.KindKeyRotated)},
	}
	webhookNames := numbered(atOnce, func(int) string { return longName() })
	return map[string]routeInput{
		"POST /hosts": func(i int) (string, any) {
			name := strings.Join(numbered(4, func(int) string { return longName() }), ".")[:spec.MaxHostNameLength]
			return "", wire.NewHost{Name: name, HostFields: s.largestHost(i)}
		},
		"PATCH /hosts/{name}": func(i int) (string, any) {
			return takeHost().Name(), wire.HostUpdate{HostFields: s.largestHost(atOnce + i)}
		},
		"POST /hosts/{name}/adopt": func(int) (string, any) {
			machine := takeHost()
			s.reset(machine, "On", sim.On)
			got(s.Call(s.ctx, http.MethodPost, wire.BasePath+"/hosts/"+machine.Name()+"/refresh", nil, nil))
			for got(s.api.Host(s.ctx, machine.Name())).PowerState != "On" {
				sleep(s.ctx, promptly/100)
			}
			return machine.Name(), wire.Adoption{Name: longName(), Tenant: "largest"}
		},
		"PUT /hosts/{name}/boot-override": onHost(map[string]any{"ipxeScript": largestScript()}),
		"POST /hosts/{name}/erase":        onHost(wire.Erase{Method: "redfish"}),
		"PUT /hosts/{name}/lock":          onHost(wire.NewLock{Reason: filled("", spec.MaxReasonBytes)}),
		"POST /hosts/{name}/reprovision":  onHost(update),
		"POST /hosts/{name}/reset-bmc":    onHost(wire.BMCReset{}),
		"POST /hosts/{name}/rotate-password": onHost(wire.PasswordRotation{
			Password: new(filled("", spec.MaxCredentialLength)),
		}),
		"PUT /firmware-baselines/{name}": func(int) (string, any) { return longName(), baseline },
		"POST /operator-tokens":          func(int) (string, any) { return "", wire.NewOperatorToken{Name: longName()} },
		"POST /tenants": func(int) (string, any) {
			return "", wire.NewTenant{Name: longName(), HostQuota: new(mostHosts), Pools: mostPools}
		},
		"PUT /images/{name}": func(int) (string, any) {
			return longName(), wire.ImageFields{
				URL: filled(images+"/", maxImageURLBytes), Checksum: "sha512:" + strings.Repeat("ab", sha512.Size),
			}
		},
		"PUT /ssh-keys/{name}": func(int) (string, any) {
			return longName(), wire.SSHKeyFields{PublicKey: longestKey()}
		},
		"POST /tenants/{name}/tokens": func(int) (string, any) {
			return "largest", wire.NewTenantToken{Name: longName(), ExpiresIn: "3650d"}
		},
		"PUT /webhooks/{name}": func(i int) (string, any) { return webhookNames[i], webhook },
		"POST /webhooks/{name}/rotate": func(i int) (string, any) {
			got(s.api.PutWebhook(s.ctx, webhookNames[i], webhook))
			return webhookNames[i], wire.WebhookRotation{Overlap: "720h"}
		},
		"PUT /tenants/{name}/pools": func(int) (string, any) { return "largest", wire.Pools{Pools: mostPools} },
		"PUT /tenants/{name}/quota": func(int) (string, any) { return "largest", wire.Quota{HostQuota: new(mostHosts)} },
	}
}

// longestKey has a comment that fills the limit of a key's text.
func longestKey() string {
	key := got(ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public()))
	return filled(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))+" ", sshkey.MaxTextBytes)
}

func longWord(start string) string { return filled(start, spec.MaxLabelValueLength) }

func longVersions() map[string]string {
	versions := map[string]string{}
	for range lifecycle.MaxComponents {
		versions[longWord("c")] = longWord("v")
	}
	return versions
}

// emptyBMC is the nth address at which the simulator listens, and has no BMC.
func (s *site) emptyBMC(n int) string {
	return fmt.Sprintf("http://127.%d.%d.%d:%s", 200+n/250/250, n/250%250, 1+n%250, s.bmcPort)
}

// unusedMAC is the nth MAC that no simulated machine has.
func unusedMAC(n int) string {
	return fmt.Sprintf("02:be:00:%02x:%02x:%02x", n>>16&0xff, n>>8&0xff, n&0xff)
}

// largestHost is the nth registration with every field at its limit. An inventory's hosts come before these.
func (s *site) largestHost(n int) wire.HostFields {
	bmc := func(i int) wire.BMCFields {
		long := func() *string { return new(filled("", spec.MaxCredentialLength)) }
		return wire.BMCFields{
			Address:  new(s.emptyBMC(maxInventoryHosts + n*(spec.MaxDPUs+1) + i)),
			Username: long(), Password: long(), SystemID: long(),
		}
	}
	return wire.HostFields{
		Labels: longLabels(), BMC: bmc(spec.MaxDPUs),
		MACs: numbered(spec.MaxMACs, func(i int) string { return unusedMAC(maxInventoryHosts + n*spec.MaxMACs + i) }),
		DPUs: numbered(spec.MaxDPUs, func(i int) wire.DPUFields { return wire.DPUFields{BMC: bmc(i)} }),
		BootAddresses: numbered(spec.MaxBootAddresses, func(i int) string {
			return fmt.Sprintf("127.199.%d.%d", n, 1+i)
		}),
	}
}

func (s *site) tryLargestBatch() {
	token := s.newTenant("largest")
	fields := s.costliestFields(token, s.createFor("largest", "first", 1, smallInstance)[0])
	n := min(wire.MaxBatch, len(s.machines)-1)
	for key := range fields.Labels {
		if n*len(got(json.Marshal(fields.Labels))) > maxBatchLabelBytes {
			delete(fields.Labels, key)
		}
	}
	requests := numbered(atOnce, func(int) request {
		return s.batchRequest(token, longName()[:spec.MaxNameLength-len("-10000")], n, fields).withKey()
	})
	s.try(fmt.Sprintf("%s, of %d with %d KiB", batchRoute, n, len(requests[0].body)>>10), func(t *trial) {
		t.replies = sendAtOnce(s.ctx, requests)
		t.needAccepted()
	})
	s.tryRestart("a start after the largest batch")
}

func (s *site) importRequest(contentType string, inventory []byte) request {
	r := s.request(s.Token(), http.MethodPost, "/hosts/import?dryRun=true", nil)
	r.contentType, r.body, r.timeout = contentType, inventory, longTimeout
	return r
}

// inventoryLabels is how many labels fill a row of the largest inventory.
const inventoryLabels = 6

// inventoryRow gives the nth of so many hosts, with what comes before the first and after the last.
type inventoryRow func(n, hosts int, labels []string) string

func (s *site) csvRow(n, _ int, labels []string) (row string) {
	if n == 0 {
		row = "name,mac,bmc_address,bmc_username,bmc_password," +
			strings.Join(numbered(len(labels), func(i int) string { return fmt.Sprint("label.l", i) }), ",") + "\n"
	}
	return fmt.Sprintf("%snew-%d,%s,%s,admin,secret,%s\n", row, n, unusedMAC(n), s.emptyBMC(n), strings.Join(labels, ","))
}

func (s *site) jsonRow(n, hosts int, labels []string) string {
	host := wire.NewHost{Name: fmt.Sprint("new-", n), HostFields: wire.HostFields{
		MACs: []string{unusedMAC(n)}, Labels: map[string]string{},
		BMC: wire.BMCFields{Address: new(s.emptyBMC(n)), Username: new("admin"), Password: new("secret")},
	}}
	for i, value := range labels {
		host.Labels[fmt.Sprint("l", i)] = value
	}
	before, after := ",", "\n"
	if n == 0 {
		before = "["
	}
	if n == hosts-1 {
		after = "]"
	}
	return before + string(got(json.Marshal(host))) + after
}

// tryInventory sends an inventory that is at both of its limits. Those that still wait for their turn when one has
// been accepted are dropped, since each would take as long again.
func (s *site) tryInventory(contentType string, row inventoryRow) {
	hosts := min(maxInventoryHosts, scaled(maxInventoryHosts))
	size := maxInventoryBytes * hosts / maxInventoryHosts
	inventory := make([]byte, 0, size)
	for n := range hosts {
		room := (size-len(inventory))/(hosts-n) - len(row(n, hosts, make([]string, inventoryLabels)))
		labels := numbered(inventoryLabels, func(int) string { return filled("v", room/inventoryLabels) })
		inventory = append(inventory, row(n, hosts, labels)...)
	}
	s.try(fmt.Sprintf("%s, a dry run of %d hosts in %.0f MiB of %s", importRoute, hosts, float64(len(inventory))/(1<<20),
		contentType), func(t *trial) {
		ctx, drop := context.WithCancel(s.ctx)
		defer drop()
		replies := make(chan reply, atOnce)
		for range atOnce {
			go func() { replies <- sendOne(ctx, s.importRequest(contentType, inventory)) }()
		}
		for range atOnce {
			answer := <-replies
			if t.replies = append(t.replies, answer); answer.accepted() {
				t.note(true, "the first was accepted after %s, and %d that still waited were dropped", rounded(answer.took),
					atOnce-len(t.replies))
				break
			}
		}
		t.needAccepted()
	})
}
