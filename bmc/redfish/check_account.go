package redfish

import (
	"regexp"
	"slices"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"
)

var readOnlyRole = regexp.MustCompile(`(?i)^(read[ _-]?only\w*|no[ _-]?access)$`)

func (v *conversation) checkAccount(report *Report, root serviceRoot) {
	const unshown = "whether the user's role allows writes, since the BMC does not show %s"
	found, _ := v.findAccount(root) // The report says only that it is unknown.
	own := found.ManagerAccount
	if report.Role = v.word(own.RoleID); own.RoleID == "" {
		report.CannotTell(unshown, "the account")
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
			report.Warn("role %s lacks the privilege ConfigureManager, which a restart of the BMC needs", report.Role)
		}
	case listed, readOnlyRole.MatchString(own.RoleID):
		report.deny("user %q has the role %s, which may not switch or boot a host; "+
			"give it one such as Operator or Administrator",
			v.access.Username, report.Role)
	case own.RoleID != "Administrator" && own.RoleID != "Operator":
		report.CannotTell(unshown, "what role "+report.Role+" may do")
	}
}
