package persistence

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/catalog"
)

func largeImage(letter string) lifecycle.Image {
	return lifecycle.Image{Name: letter, URL: spec.Secret("http://images.example/?" + strings.Repeat(letter, 4000))}
}

func TestAnOwnerHasOnlySoManyEntries(t *testing.T) {
	b := newBench(t)
	b.exec(fmt.Sprintf(`INSERT INTO ssh_keys (owner, name, sealed) SELECT '', n, '' FROM generate_series(2, %d) n`,
		catalog.MaxEntries))
	put := func(tenant, name string) error {
		_, err := b.SSHKeys.Put(t.Context(), b.caller().Caller, tenant, name, "a key")
		return err
	}
	errs := make(chan error)
	for _, name := range names("racing", 8) {
		go func() { errs <- put("", name) }()
	}
	refusals := 0
	for range 8 {
		if refusalCode(<-errs) == spec.CodeOverQuota {
			refusals++
		}
	}
	if stored := b.count(`ssh_keys`); refusals != 7 || stored != catalog.MaxEntries {
		t.Errorf("%d were refused, and %d are stored", refusals, stored)
	}
	b.must(put("", "2"))
	b.must(put("default", "own"))
}

func TestEntriesCountInTheirTenantsStorage(t *testing.T) {
	b := newBench(t)
	b.storage.Limit = 10_000
	put := func(tenant, name string) error {
		_, err := b.Images.Put(t.Context(), b.caller().Caller, tenant, name, largeImage("a"))
		return err
	}
	for _, name := range []string{"a", "b", "a"} {
		b.must(put("default", name))
		b.must(put("", name+"2"))
	}
	for range 2 {
		if err := put("default", "c"); refusalCode(err) != spec.CodeOverQuota {
			t.Fatalf("past the limit: %v", err)
		}
		b.must(b.MeasureStorage(t.Context()))
	}
	b.must(put("", "c"))
	_, err := b.Images.Delete(t.Context(), b.caller().Caller, "default", "a")
	b.must(err)
	b.must(put("default", "c"))
}

func imageSpec() lifecycle.InstanceSpec {
	asked := lifecycle.InstanceSpec{Image: new(largeImage("a"))}
	for _, name := range names("ssh-rsa "+strings.Repeat("k", 3000), lifecycle.MaxSSHKeys) {
		asked.SSHKeys = append(asked.SSHKeys, lifecycle.SSHKey(name))
	}
	return asked
}

func TestImagesKeysAndRescueScriptsAreSharedAndCharged(t *testing.T) {
	b := newBench(t)
	b.readyHosts(4)
	a := b.allocation("default", names("web", 4)...)
	a.Spec, a.Idempotency, b.storage.Limit = imageSpec(), tenantsKey("batch"), 100<<10
	if _, err := b.Allocate(t.Context(), a); refusalCode(err) != spec.CodeOverQuota {
		t.Fatalf("keys past the limit: %v", err)
	}
	b.storage.Limit = 500 << 10
	hosts, err := b.Allocate(t.Context(), a)
	b.must(err)
	b.must(b.Commit(b.turn("h0",
		lifecycle.ChangeInstance{InstanceID: hosts[0].Instance.ID, Image: spec.Some(new(largeImage("b")))})))
	rescue := func(host int, letter string) error {
		name, id := hosts[host].Name, hosts[host].Instance.ID
		b.must(b.Commit(b.turn(name, lifecycle.Accept{InstanceID: id})))
		return b.Commit(b.turn(name, lifecycle.Rescue{InstanceID: id, Script: largeScript(letter)}))
	}
	b.must(rescue(1, "r"))
	if err := rescue(2, "s"); refusalCode(err) != spec.CodeOverQuota {
		t.Errorf("a rescue script past the limit: %v", err)
	}
	b.pruneAllUnused()
	rows, largest := b.count(`payloads`), b.number(`SELECT max(octet_length(sealed_order)) FROM instances`)
	if rows != 4 || largest > minPayloadBytes {
		t.Errorf("there are %d payloads, and an instance's own part takes %d bytes", rows, largest)
	}

	b.Store, err = openStoreAt(t, b.url, fixtureKey)
	b.must(err)
	whole := imageSpec()
	whole.Completion = lifecycle.CompletionPhoneHome
	edited, rescued := whole, whole
	edited.Image, edited.ArmedImage, rescued.RescueScript = new(largeImage("b")), whole.Image, largeScript("r")
	for host, want := range map[string]lifecycle.InstanceSpec{"h0": edited, "h1": rescued, "h3": whole} {
		if !reflect.DeepEqual(*b.record(host).Host.Instance.Spec, want) {
			t.Errorf("another node reads another spec for %s", host)
		}
	}
	replay, _, err := b.Replay(t.Context(), "tenant:default", "batch")
	b.must(err)
	if got := replay.Hosts[3].Instance.Spec; got.Image.Name != "a" || got.Image.URL != omitted ||
		!reflect.DeepEqual(got.SSHKeys, whole.SSHKeys) {
		t.Errorf("the replay has the image %+v, and %d keys", got.Image, len(got.SSHKeys))
	}
}

func TestWhileAnOlderReleaseRunsNoInstanceGetsAnImageOrKeys(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	for _, asked := range []lifecycle.InstanceSpec{
		{Image: imageSpec().Image}, {Script: largeScript("s"), SSHKeys: imageSpec().SSHKeys},
	} {
		a := b.allocation("default", "web")
		a.Spec, a.Env.Format = asked, lifecycle.FormatFirstRelease
		a.AwaitTurn = func() error {
			t.Error("the request went on to lock hosts")
			return nil
		}
		if _, err := b.Allocate(t.Context(), a); refusalCode(err) != spec.CodeUnavailable {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnImagePassesOverHostsOnAnUnmanagedNetwork(t *testing.T) {
	b := newBench(t)
	b.readyHosts(2)
	b.must(b.Commit(b.turn("h0", lifecycle.Configure{HostFields: spec.HostFields{UnmanagedNetwork: spec.Some(true)}})))
	a := b.allocation("default", "web")
	// The deadline would be too short for a quiet window.
	a.Spec = lifecycle.InstanceSpec{Image: imageSpec().Image, Deadline: a.Env.QuietWindow / 2}
	hosts, err := b.Allocate(t.Context(), a)
	if b.must(err); hosts[0].Name != "h1" {
		t.Errorf("got %s", hosts[0].Name)
	}
}
