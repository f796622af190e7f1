package redfish

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

const rootPath = schemas.DefaultServiceRoot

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

// within gives a copy of the conversation that ends sooner.
func (v *conversation) within(limit time.Duration) (*conversation, context.CancelFunc) {
	brief := *v
	var cancel context.CancelFunc
	brief.ctx, cancel = context.WithTimeout(v.ctx, limit)
	return &brief, cancel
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
