package api

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

func newSiteWithAgent(t *testing.T) *site {
	t.Helper()
	folder := agentfiles.Folder(t.TempDir())
	check(t, folder.InstallSimulated(protocol.AMD64))
	return newSite(t, Options{AgentFiles: folder})
}

func imageAt(server, name string) wire.ImageFields {
	address, checksum := sim.OSImage(server, name)
	return wire.ImageFields{URL: address, Checksum: checksum}
}

func fromImage(name, image string, keys ...string) wire.NewInstance {
	return wire.NewInstance{Name: name, InstanceFields: wire.InstanceFields{Image: image, SSHKeys: keys}}
}

func TestAnInstanceKeepsItsImageUntilItIsGivenAnother(t *testing.T) {
	t.Parallel()
	s, ctx := newSiteWithAgent(t), t.Context()
	machine := s.rack(1, sim.Config{EntryURL: s.bootURL + "/boot.ipxe"})[0]
	tenant, server := s.as(s.newTenant("blue")), s.images()
	must(s.admin.Images("").Put(ctx, "os", imageAt(server, "the-sites")))(t)
	first := must(tenant.Images("").Put(ctx, "os", imageAt(server, "first")))(t)
	must(tenant.SSHKeys("").Put(ctx, "laptop", wire.SSHKeyFields{PublicKey: publicKey(1) + " me\r\n"}))(t)

	order, keyed := fromImage("web", "os", "laptop", publicKey(2), publicKey(1)), client.WithIdempotencyKey(ctx, "k")
	order.RootDisk.Serial = machine.Drives()[1].Serial
	id := must(tenant.CreateInstance(keyed, order))(t).ID
	check(t, tenant.Images("").Delete(ctx, "os"))
	check(t, tenant.SSHKeys("").Delete(ctx, "laptop"))
	ready := must(tenant.WaitForInstance(ctx, id))(t)
	if ready.Evidence != "phone-home" || machine.Drives()[1].OS != "first" || len(ready.SSHHostKeys) == 0 ||
		ready.Progress != nil {
		t.Fatalf("got %+v, with the drives %+v", ready, machine.Drives())
	}
	for _, shown := range []wire.Instance{ready, must(tenant.CreateInstance(keyed, order))(t)} {
		if shown.ID != id || shown.Image != "os" || shown.ImageChecksum != first.Checksum ||
			shown.RootDisk != order.RootDisk || !slices.Equal(shown.SSHKeys, []string{publicKey(1) + " me", publicKey(2)}) {
			t.Errorf("the instance or its replay is %+v", shown)
		}
	}

	reinstall := func(caller *client.Client, change wire.InstanceChange) wire.Instance {
		change.RebootWithCustomIPXE = true
		must(caller.UpdateInstance(ctx, id, change))(t)
		return must(caller.WaitForInstance(ctx, id))(t)
	}
	if again := reinstall(tenant, wire.InstanceChange{}); again.Attempt != 2 || machine.Disk().OS != "first" {
		t.Errorf("a plain reinstall gives %+v, with the disk %+v", again, machine.Disk())
	}
	// An operator's names are looked up as the instance's tenant.
	must(tenant.Images("").Put(ctx, "next", imageAt(server, "second")))(t)
	next := reinstall(s.admin, wire.InstanceChange{Image: new("next"), SSHKeys: []string{}, RootDisk: &wire.RootDisk{}})
	if next.Status != wire.StatusReady || machine.Disk().OS != "second" || len(next.SSHKeys) > 0 ||
		next.RootDisk != (wire.RootDisk{}) {
		t.Errorf("another image gives %+v, with the disk %+v", next, machine.Disk())
	}
}

func TestBadOrdersOfAnImage(t *testing.T) {
	t.Parallel()
	s, ctx := newSiteWithAgent(t), t.Context()
	s.rack(1, sim.Config{})
	tenant := s.newTenant("blue")
	must(s.admin.Images("").Put(ctx, "os", someImage))(t)
	must(s.admin.Images("default").Put(ctx, "others", someImage))(t)
	must(s.admin.SSHKeys("default").Put(ctx, "others", wire.SSHKeyFields{PublicKey: publicKey(1)}))(t)
	const script = `#!/bin/sh\necho hunter2`
	for fields, want := range map[string]string{
		`"image": "others"`:                                                      "image: there is no image others",
		`"image": "http://me:hunter2@images.example/"`:                           "image: must be the name of a stored image",
		`"image": "os", "ipxeScript": "#!ipxe\nexit"`:                            "image: takes the place of ipxeScript",
		`"image": "os", "sshKeys": ["others"]`:                                   "sshKeys[0]: there is no SSH key others",
		`"image": "os", "sshKeys": ["` + script + `"]`:                           "sshKeys[0]: line 2 is not a public key",
		`"image": "os", "rootDisk": {"minGiB": -1}`:                              "rootDisk.minGiB",
		`"image": "os", "rootDisk": {"serial": " "}`:                             "rootDisk.serial",
		`"image": "os", "rootDisk": {"name": "sda"}`:                             "rootDisk.name",
		`"completion": "none", "rootDisk": {"wwn": "1"}`:                         "rootDisk: goes only with an image",
		`"image": "os", "sshKeys": [` + strings.Repeat(`"a", `, 64) + `"a"]`:     "the limit is 64",
		`"image": "os", "sshKeys": ["-----BEGIN RSA PRIVATE KEY-----\nhunter2"]`: "sshKeys[0]: is a private key",
	} {
		got := s.send(tenant, http.MethodPost, "/api/v1/instances", `{"name": "web", `+fields+`}`)
		if got.status != http.StatusUnprocessableEntity || !strings.Contains(got.problem().Detail, want) ||
			strings.Contains(got.body, "hunter2") {
			t.Errorf("%.100s gives %d %s, want %q", fields, got.status, got.body, want)
		}
	}
}

func TestAnImagesUserDataMustBeAbleToPhoneHome(t *testing.T) {
	t.Parallel()
	s, ctx := newSiteWithAgent(t), t.Context()
	s.rack(1, sim.Config{})
	must(s.admin.Images("").Put(ctx, "os", someImage))(t)
	withImage, withScript := fromImage("web", "os"), idle("web")
	withImage.UserData, withScript.UserData = noPhoneHome, noPhoneHome
	created := refused(s.admin.CreateInstance(ctx, withImage))(t, wire.CodeInvalid)
	id := must(s.admin.CreateInstance(ctx, withScript))(t).ID
	changed := refused(s.admin.UpdateInstance(ctx, id,
		wire.InstanceChange{Image: new("os"), RebootWithCustomIPXE: true}))(t, wire.CodeInvalid)
	if created.Errors[0].Field != "userData" || changed.Detail != created.Detail {
		t.Errorf("a create gives %q, and a change %q", created.Detail, changed.Detail)
	}
}

func TestWhatNeedsTheAgentIsRefusedWithoutFitBootFiles(t *testing.T) {
	t.Parallel()
	s, ctx := newSiteWithAgent(t), t.Context()
	machines, folder := s.rack(2, sim.Config{}), s.options.AgentFiles
	must(s.admin.Images("").Put(ctx, "os", someImage))(t)
	must(s.admin.Images("").Put(ctx, "arm", wire.ImageFields{URL: someImage.URL, Checksum: someImage.Checksum,
		Arch: "aarch64"}))(t)
	keyed := client.WithIdempotencyKey(ctx, "k")
	id := must(s.admin.CreateInstance(keyed, fromImage("web", "os")))(t).ID
	if got := refused(s.admin.CreateInstance(ctx, fromImage("db", "arm")))(t, wire.CodeWrongState); !strings.Contains(
		got.Detail, "reeve agent build --arch arm64") {
		t.Errorf("an image of another architecture gives: %s", got.Detail)
	}
	expect := func(cause, warnings string) {
		t.Helper()
		for _, got := range []wire.Problem{
			refused(s.admin.CreateInstance(ctx, fromImage("db", "os")))(t, wire.CodeWrongState),
			refused(s.admin.UpdateInstance(ctx, id, wire.InstanceChange{RebootWithCustomIPXE: true}))(t, wire.CodeWrongState),
			refused(s.admin.EraseHost(ctx, machines[1].Name(), wire.Erase{Method: "agent"}))(t, wire.CodeWrongState),
		} {
			if !strings.Contains(got.Detail, cause) || !strings.Contains(got.Detail, "reeve agent build") {
				t.Errorf("got %q, want %q", got.Detail, cause)
			}
		}
		codes := each(must(s.admin.Site(ctx))(t).Warnings, func(w wire.Warning) string { return w.Code })
		if fmt.Sprint(codes) != warnings {
			t.Errorf("the warnings are %v, want %s", codes, warnings)
		}
		must(s.admin.CreateInstance(keyed, fromImage("web", "os")))(t)
	}
	manifest := filepath.Join(string(folder), "amd64", "manifest.json")
	stale := strings.Replace(string(must(os.ReadFile(manifest))(t)), `"agent":"`, `"agent":"0`, 1)
	check(t, os.WriteFile(manifest, []byte(stale), 0o644))
	expect("stale", "[agent-files-stale]")
	check(t, os.RemoveAll(string(folder)))
	expect("no boot files", "[]")
	must(s.admin.UpdateInstance(ctx, id, wire.InstanceChange{RebootWithCustomIPXE: true, IPXEScript: new(idleScript)}))(t)
}
