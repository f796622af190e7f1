package redfish

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
)

type link struct {
	URI string `json:"@odata.id"`
}

// id is the last part of the link, which is the Id of its resource.
func (l link) id() string {
	last := path.Base(l.URI)
	if plain, err := url.PathUnescape(last); err == nil {
		return plain
	}
	return last
}

func (l link) is(other link) bool {
	return l.URI != "" && strings.TrimSuffix(l.URI, "/") == strings.TrimSuffix(other.URI, "/")
}

// list is the path of the collection that a member is in.
func (l link) list() string { return path.Dir(strings.TrimSuffix(l.URI, "/")) }

// present leaves out the links that are empty or repeated.
func present(links ...link) []link {
	var kept []link
	for _, l := range links {
		if l.URI != "" && !slices.Contains(kept, l) {
			kept = append(kept, l)
		}
	}
	return kept
}

func below(uri, name string) string { return strings.TrimSuffix(uri, "/") + "/" + name }

// pathOf ignores the host, which a BMC behind address translation gives as it knows itself.
func pathOf(location string) string {
	parsed, err := url.Parse(location)
	if err != nil || !strings.HasPrefix(parsed.Path, "/") {
		return ""
	}
	return parsed.RequestURI()
}

// resolve turns a link or a redirect into a path on this BMC, or refuses it.
func (v *conversation) resolve(reference string) (string, *failure) {
	base, err := url.Parse(v.access.Address + "/")
	if err != nil {
		return "", fail(driver.Refused, "the BMC's address cannot be used: %v", err)
	}
	target, err := base.Parse(reference)
	switch {
	case err != nil || reference == "":
		return "", fail(driver.Temporary, "the BMC gave the unusable link %q", v.quote(reference))
	case origin(target) != origin(base):
		return "", fail(driver.Refused,
			"the BMC at %s points to %s, where Reeve sends no credentials; if that is the right BMC, register that address",
			v.access.Address, v.quote(target.Scheme+"://"+target.Host))
	}
	return target.RequestURI(), nil
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
