package redfish

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"
)

// maxAccountsSearched bounds the accounts that are read to find the user's.
const maxAccountsSearched = 32

var readOnlyRole = regexp.MustCompile(`(?i)^(read[ _-]?only\w*|no[ _-]?access)$`)

func (v *conversation) checkAccount(report *Report, root serviceRoot) {
	const unshown = "whether the user's role allows writes, since the BMC does not show %s"
	own := v.ownAccount(root)
	if report.Role = v.word(own.RoleID); own.RoleID == "" {
		report.unknown(unshown, "the account")
		return
	}
	own.SetClient(gofishClient[schemas.Role]{v: v})
	linked, _ := own.Role() // Without it, the role's name must do.
	role := gofish.Deref(linked)
	has := func(privilege schemas.PrivilegeType) bool { return slices.Contains(role.AssignedPrivileges, privilege) }
	// A vendor's own privileges may allow what the standard ones do not.
	listed := len(role.AssignedPrivileges) > 0 && len(slices.DeleteFunc(role.OemPrivileges, readOnlyRole.MatchString)) == 0
	switch {
	case has(schemas.ConfigureComponentsPrivilegeType):
		if listed && !has(schemas.ConfigureManagerPrivilegeType) {
			report.warn("role %s lacks the privilege ConfigureManager, which a restart of the BMC needs", report.Role)
		}
	case listed, readOnlyRole.MatchString(own.RoleID):
		report.deny("user %q has the role %s, which may not switch or boot a host; "+
			"give it one such as Operator or Administrator",
			v.access.Username, report.Role)
	case own.RoleID != "Administrator" && own.RoleID != "Operator":
		report.unknown(unshown, "what role "+report.Role+" may do")
	}
}

// ownAccount is empty for a user from a directory, and for one who may not read the accounts.
func (v *conversation) ownAccount(root serviceRoot) (none schemas.ManagerAccount) {
	if root.AccountService.URI == "" || v.access.Username == "" {
		return none
	}
	var service struct{ Accounts link }
	if _, f := v.get(root.AccountService.URI, &service); f != nil && f.status != http.StatusForbidden {
		return none
	}
	members, _ := v.members(cmp.Or(service.Accounts.URI, strings.TrimSuffix(root.AccountService.URI, "/")+"/Accounts"))
	for _, member := range members[:min(len(members), maxAccountsSearched)] {
		switch one, f := getResource[schemas.ManagerAccount](v, member.URI, nil); {
		case f == nil && one.UserName == v.access.Username:
			return one
		// Others' accounts may be forbidden, but a 401 could count towards a lockout.
		case f != nil && f.status != http.StatusForbidden && f.status != http.StatusNotFound:
			return none
		}
	}
	return none
}
