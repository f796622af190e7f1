package redfish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

const (
	rootPath = schemas.DefaultServiceRoot
	// maxPages bounds the pages of one collection.
	maxPages = 100
)

// conversation is one call's dealings with one BMC. It is not safe for concurrent use.
type conversation struct {
	ctx     context.Context
	client  *Client
	service *service
	// login is that of access.Password. other is that of access.OtherPassword, and nil without one.
	login, other *login
	// access gains a Pin on first use, which then holds for the rest of the call. Its two passwords
	// change places when the call turns to the other.
	access driver.Access
	peer   net.Addr
	// replies is nil except in a check.
	replies *replyLog
	// writing is set if the operation changes the machine.
	writing bool
	// startsLongWork is set for an update or an erase.
	startsLongWork bool
	// aboutPassword is set for a change or a check of the password, which go on where a BMC demands a new one.
	aboutPassword bool
	// echoes matches the passwords in replies, once a new one has been sent.
	echoes *regexp.Regexp
}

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

var errNotAnObject = errors.New("not a JSON object")

// decodeStrictly is for lists whose misreading would do harm.
func (r *reply) decodeStrictly(into any) error {
	body := bytes.Trim(r.body, "\ufeff\x00 \t\r\n")
	if !bytes.HasPrefix(body, []byte("{")) {
		return errNotAnObject
	}
	return json.Unmarshal(body, into)
}

// decode leaves a mistyped field empty and fills the others.
func (r *reply) decode(into any) error {
	err := r.decodeStrictly(into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

func (v *conversation) fetch(uri string) (*reply, *failure) {
	path, f := v.resolve(uri)
	if f != nil {
		return nil, f
	}
	return v.send(request{method: http.MethodGet, path: path})
}

func (v *conversation) get(uri string, into any) (*reply, *failure) {
	answer, f := v.fetch(uri)
	if f != nil {
		return nil, f
	}
	return answer, v.unreadable(answer, answer.decode(into))
}

func (v *conversation) getStrictly(uri string, into any) *failure {
	answer, f := v.fetch(uri)
	if f != nil {
		return f
	}
	return v.unreadable(answer, answer.decodeStrictly(into))
}

func (v *conversation) unreadable(answer *reply, err error) *failure {
	if err == nil {
		return nil
	}
	return fail(driver.Temporary,
		"the reply to GET %s is not Redfish (%s); if this goes on, check that %s is a BMC with Redfish switched on",
		v.quote(answer.path), v.quote(err.Error()), v.access.Address)
}

// post sends an action to the target that the BMC advertised.
func post[T any](v *conversation, target string, payload T) (*reply, *failure) {
	path, f := v.resolve(target)
	if f != nil {
		return nil, f
	}
	return v.send(jsonRequest(http.MethodPost, path, payload))
}

// members lists a whole collection. Its count is ignored, since BMCs get it wrong.
func (v *conversation) members(uri string) ([]link, *failure) {
	all, _, f := v.countedMembers(uri)
	return all, f
}

// countedMembers also gives the number of members that the BMC claims.
func (v *conversation) countedMembers(uri string) ([]link, int, *failure) {
	var all []link
	count := 0
	for range maxPages {
		var page struct {
			Members []link
			Next    string          `json:"Members@odata.nextLink"`
			Count   json.RawMessage `json:"Members@odata.count"`
		}
		if f := v.getStrictly(uri, &page); f != nil {
			return nil, 0, f
		}
		claimed, _ := strconv.Atoi(strings.Trim(string(page.Count), `"`)) // What is no number claims nothing.
		all, count = append(all, page.Members...), max(count, claimed)
		if page.Next == "" || len(page.Members) == 0 && (len(all) >= count || page.Next == uri) {
			return all, count, nil
		}
		uri = page.Next
	}
	return nil, 0, fail(driver.Refused, "the BMC's list at %s has more than %d pages", v.quote(uri), maxPages)
}

type serviceRoot struct {
	RedfishVersion, Vendor, Product               string
	Systems, SessionService, UpdateService, Tasks link
	Links                                         struct{ Sessions link }

	UUID                              string
	Managers, JobService, TaskService link
	AccountService                    link
	ProtocolFeaturesSupported         struct{ ExpandQuery expandSupport }
}

// root goes without credentials if it can: that an open resource is served must not count as
// proof of a password.
func (v *conversation) root() (serviceRoot, *failure) {
	root, f := v.readRoot(v.exchange)
	if f != nil && f.Kind == driver.Credentials {
		return v.readRoot(v.send)
	}
	return root, f
}

func (v *conversation) readRoot(send func(request) (*reply, *failure)) (serviceRoot, *failure) {
	var root serviceRoot
	answer, f := send(request{method: http.MethodGet, path: rootPath})
	if f != nil && f.status == http.StatusNotFound {
		answer, f = send(request{method: http.MethodGet, path: strings.TrimSuffix(rootPath, "/")})
	}
	switch {
	case f != nil && f.status == http.StatusNotFound:
		return root, fail(driver.Temporary,
			"%s has no Redfish service at %s; check the address, and that Redfish is switched on", v.access.Address, rootPath)
	case f != nil:
		return root, f
	}
	f = v.unreadable(answer, answer.decode(&root))
	return root, f
}

// action is an entry of a resource's Actions.
type action struct {
	Target        string              `json:"target"`
	Info          string              `json:"@Redfish.ActionInfo"`
	ResetTypes    []schemas.ResetType `json:"ResetType@Redfish.AllowableValues"`
	Protocols     []string            `json:"TransferProtocol@Redfish.AllowableValues"`
	Sanitizations []string            `json:"SanitizationType@Redfish.AllowableValues"`
}

// allowedValues gives the inline list, or else that of the ActionInfo. Empty means unknown.
func allowedValues[T ~string](v *conversation, a *action, parameter string, inline []T) []T {
	if len(inline) > 0 || a.Info == "" {
		return inline
	}
	var info struct {
		Parameters []struct {
			Name            string
			AllowableValues []T
		}
	}
	if _, f := v.get(a.Info, &info); f != nil {
		return nil
	}
	for _, p := range info.Parameters {
		if p.Name == parameter {
			return p.AllowableValues
		}
	}
	return nil
}
