package redfish

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
)

const (
	// maxAccountsSearched bounds the accounts of one list that are read to find the user's.
	maxAccountsSearched = 128
	// accountSlots is how many numbered accounts a BMC that shares them with IPMI has.
	accountSlots = 16
)

// account is the local account of the call's user. Its path is empty if none was found.
type account struct {
	schemas.ManagerAccount
	path string
	// changeTarget is that of the action ChangePassword, if the account has one.
	changeTarget string
	// service is empty if the user may not read it.
	service schemas.AccountService
}

// findAccount fails as Unsupported for a user from a directory, and for one who may not read its own account.
func (v *conversation) findAccount(root serviceRoot) (account, *failure) {
	if v.access.Username == "" {
		return account{}, fail(driver.Unsupported, "the BMC is registered without a user")
	}
	service, own, f := v.accountInService(root)
	if f == nil && own.path == "" {
		own, f = v.accountOfSession()
	}
	if f == nil && own.path == "" {
		own, f = v.accountUnderManagers(root)
	}
	if f != nil && f.mentions(passwordChangeRequired) {
		own, f = v.accountNamedIn(f)
	}
	if f == nil && own.path == "" {
		f = fail(driver.Unsupported, "the BMC shows no local account of user %q, as for a user from a directory; "+
			"change the password where it is kept, and then in Reeve", v.access.Username)
	}
	own.service = service
	return own, f
}

// unlessLacking drops the failure of a place where the account is not to be found.
func unlessLacking(f *failure) *failure {
	if f != nil && f.lacking() {
		return nil
	}
	return f
}

func (v *conversation) accountInService(root serviceRoot) (schemas.AccountService, account, *failure) {
	if root.AccountService.URI == "" {
		return schemas.AccountService{}, account{}, nil
	}
	var links struct{ Accounts link }
	service, f := getResource[schemas.AccountService](v, root.AccountService.URI, &links)
	if unlessLacking(f) != nil {
		return service, account{}, f
	}
	list := cmp.Or(links.Accounts.URI, below(root.AccountService.URI, "Accounts"))
	members, f := v.members(list)
	if unlessLacking(f) != nil {
		return service, account{}, f
	}
	// A user who may not list the accounts may still read its own.
	if len(members) == 0 {
		members = []link{{below(list, url.PathEscape(v.access.Username))}}
		for slot := range accountSlots {
			members = append(members, link{below(list, strconv.Itoa(slot+1))})
		}
	}
	own, f := v.accountAmong(members)
	return service, own, f
}

func (v *conversation) accountOfSession() (account, *failure) {
	current, f := v.session()
	if f != nil || current.path == "" {
		return account{}, f
	}
	var own struct{ Links struct{ Account link } }
	if _, f := v.get(current.path, &own); f != nil {
		return account{}, unlessLacking(f)
	}
	return v.accountAmong([]link{own.Links.Account})
}

func (v *conversation) accountUnderManagers(root serviceRoot) (account, *failure) {
	if root.Managers.URI == "" {
		return account{}, nil
	}
	managers, f := v.members(root.Managers.URI)
	if f != nil {
		return account{}, unlessLacking(f)
	}
	for _, manager := range managers[:min(len(managers), maxAccountsSearched)] {
		members, f := v.members(below(manager.URI, "Accounts"))
		if unlessLacking(f) != nil {
			return account{}, f
		}
		if own, f := v.accountAmong(members); f != nil || own.path != "" {
			return own, f
		}
	}
	return account{}, nil
}

// accountAmong goes by the user name that an account shows, never by its place.
func (v *conversation) accountAmong(members []link) (account, *failure) {
	if at := slices.IndexFunc(members, func(l link) bool { return l.id() == v.access.Username }); at > 0 {
		members[0], members[at] = members[at], members[0]
	}
	for _, member := range members[:min(len(members), maxAccountsSearched)] {
		if member.URI == "" {
			continue
		}
		// Others' accounts may be forbidden, but a 401 could count towards a lockout.
		if own, f := v.readAccount(member.URI); unlessLacking(f) != nil || own.path != "" {
			return own, f
		}
	}
	return account{}, nil
}

// readAccount gives no account if it is not the one that has logged in.
func (v *conversation) readAccount(uri string) (account, *failure) {
	var extra struct {
		Enabled *bool
		Actions struct {
			Change action `json:"#ManagerAccount.ChangePassword"`
		}
	}
	read, f := getResource[schemas.ManagerAccount](v, uri, &extra)
	if f != nil || read.UserName != v.access.Username || extra.Enabled != nil && !*extra.Enabled {
		return account{}, f
	}
	path, f := v.resolve(uri)
	return account{ManagerAccount: read, path: path, changeTarget: extra.Actions.Change.Target}, f
}

var accountPath = regexp.MustCompile(`/redfish/[^\s'"]*/Accounts/[^\s'")]*[^\s'").,]`)

// accountNamedIn follows a BMC's demand for a new password, which names the one resource that it serves.
func (v *conversation) accountNamedIn(demand *failure) (account, *failure) {
	uri := accountPath.FindString(strings.Join(demand.args, " ") + demand.words)
	if uri == "" {
		return account{}, demand
	}
	own, f := v.readAccount(uri)
	if f != nil && f.mentions(passwordChangeRequired) {
		own.path, f = v.resolve(uri)
	}
	return own, f
}
