package api

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/catalog"
)

var someImage = wire.ImageFields{URL: "http://images.example/os.qcow2", Checksum: "sha256:" + strings.Repeat("ab", 32)}

// publicKey gives another key for each number.
func publicKey(number byte) string {
	key, _ := ssh.NewPublicKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{number}, ed25519.SeedSize)).Public())
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

func owners(images wire.List[wire.Image]) (names []string) {
	for _, image := range images.Items {
		names = append(names, image.Tenant+"/"+image.Name)
	}
	return names
}

func TestImagesAreTheSitesOrOneTenants(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	blue, red := s.as(s.newTenant("blue")), s.as(s.newTenant("red"))
	must(s.admin.Images("").Put(ctx, "debian", someImage))(t)
	must(s.admin.Images("").Put(ctx, "ubuntu", someImage))(t)
	must(blue.Images("").Put(ctx, "debian", someImage))(t)
	must(s.admin.Images("red").Put(ctx, "own", someImage))(t)

	for _, test := range []struct {
		caller       *client.Client
		tenant, want string
	}{
		{s.admin, "", "/debian blue/debian red/own /ubuntu"}, {s.admin, "blue", "blue/debian /ubuntu"},
		{blue, "", "blue/debian /ubuntu"}, {red, "", "/debian red/own /ubuntu"}, {blue, "red", ""},
	} {
		if got := strings.Join(owners(must(test.caller.Images(test.tenant).List(ctx))(t)), " "); got != test.want {
			t.Errorf("the list for %q is %q, want %q", test.tenant, got, test.want)
		}
	}
	var paged []string
	for page := (wire.List[wire.Image]{}); paged == nil || page.Next != ""; paged = append(paged, owners(page)...) {
		got := s.send(adminToken, http.MethodGet, "/api/v1/images?limit=1&cursor="+page.Next, "")
		check(t, json.Unmarshal([]byte(got.body), &page))
	}
	if got := strings.Join(paged, " "); got != "/debian blue/debian red/own /ubuntu" {
		t.Errorf("the pages hold %s", got)
	}

	refused(blue.Images("").Get(ctx, "own"))(t, wire.CodeNotFound)
	refused(0, blue.Images("").Delete(ctx, "own"))(t, wire.CodeNotFound)
	refused(0, blue.Images("").Delete(ctx, "ubuntu"))(t, wire.CodeForbidden)
	refused(s.admin.Images("nobody").Put(ctx, "x", someImage))(t, wire.CodeInvalid)
	refused(blue.Images("").Put(ctx, "a b", someImage))(t, wire.CodeInvalid)
	if got := must(blue.Images("").Get(ctx, "debian"))(t); got.Tenant != "blue" {
		t.Errorf("the tenant's own name does not win: %+v", got)
	}
	check(t, blue.Images("").Delete(ctx, "debian"))
	if got := must(blue.Images("").Get(ctx, "debian"))(t); got.Tenant != "" {
		t.Errorf("the site's image is not back: %+v", got)
	}

	must(red.SSHKeys("").Put(ctx, "own", wire.SSHKeyFields{PublicKey: publicKey(1)}))(t)
	check(t, s.admin.DeleteTenant(ctx, "red"))
	later := s.as(s.newTenant("red"))
	refused(later.Images("").Get(ctx, "own"))(t, wire.CodeNotFound)
	refused(later.SSHKeys("").Get(ctx, "own"))(t, wire.CodeNotFound)
}

func TestARepeatedChangeOfAnImageIsNotDoneTwice(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	images := s.as(s.newTenant("blue")).Images("")
	put, deletion := client.WithIdempotencyKey(ctx, "put"), client.WithIdempotencyKey(ctx, "delete")
	first := must(images.Put(put, "os", someImage))(t)
	check(t, images.Delete(deletion, "os"))
	if again := must(images.Put(put, "os", someImage))(t); again != first {
		t.Errorf("the replay is %+v, want %+v", again, first)
	}
	refused(images.Get(ctx, "os"))(t, wire.CodeNotFound)
	refused(images.Put(put, "other", someImage))(t, wire.CodeKeyReused)
	must(images.Put(ctx, "os", someImage))(t)
	check(t, images.Delete(deletion, "os"))
	must(images.Get(ctx, "os"))(t)

	var kinds string
	check(t, s.sql().QueryRow(ctx, `SELECT string_agg(kind, ' ' ORDER BY id) FROM events
		WHERE subject = 'image:os' AND tenant = 'blue' AND asked_by = 'tenant:blue'`).Scan(&kinds))
	if kinds != "image-stored image-deleted image-stored" {
		t.Errorf("the events are %s", kinds)
	}
}

func TestImageURLs(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		" https://images.example/a.img\n":             "https://images.example/a.img",
		"HTTP://[2001:db8::1]:8080/a%20b.img":         "http://[2001:db8::1]:8080/a%20b.img",
		"https://me:hunter2@images.example/a.img":     "https://images.example/a.img",
		"https://hunter2@images.example/a.img":        "https://images.example/a.img",
		"https://images.example/a.img?sig=hunter2":    "https://images.example/a.img",
		"https://me:hunter2/x@images.example/a.img":   "is not a URL",
		"https://me:12/hunter2@images.example/a.img":  "in its password",
		"https://me:12#hunter2@images.example/a.img":  "%23",
		"https://me:hunter2%zz@images.example/a.img":  "is not a URL",
		"https://images.example/a b.img?sig=hunter2":  "%20",
		"https://images.example/\x1b[2J?sig=hunter2":  "control character",
		"ftp://me:hunter2@images.example/a.img":       "must start with http://",
		"file:///srv/a.img":                           "must start with http://",
		"./a.img":                                     "must start with http://",
		"":                                            "must start with http://",
		"http:///a.img":                               "names no server",
		"http://a/?" + strings.Repeat("hunter2", 600): "the limit is 4096",
	} {
		image, err := imageOf(wire.ImageFields{URL: given, Checksum: someImage.Checksum})
		got := showImage(catalog.Entry[lifecycle.Image]{Value: image}).URL
		if err != nil {
			got = err.Error()
		} else if string(image.URL) != strings.TrimSpace(given) || got != want {
			t.Errorf("%.60q is stored as %q and shown as %q", given, string(image.URL), got)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%.60q gives %q, want %q", given, got, want)
		}
	}
}

func TestImageArchitectures(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"": "", "amd64": "amd64", "X86_64": "amd64", "arm64": "arm64", " aarch64": "arm64", "riscv64": "refused",
	} {
		image, err := imageOf(wire.ImageFields{URL: someImage.URL, Checksum: someImage.Checksum, Arch: given})
		if (err != nil) != (want == "refused") || err == nil && image.Arch != want {
			t.Errorf("%q gives %q, %v", given, image.Arch, err)
		}
	}
}
