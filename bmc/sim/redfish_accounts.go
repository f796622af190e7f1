package sim

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

const (
	accountServicePath = rootPath + "/AccountService"
	accountsPath       = accountServicePath + "/Accounts"
	rolesPath          = accountServicePath + "/Roles"

	// As on an iDRAC, the first place is an unused one. Somebody else's account comes before the one that logs in.
	unusedAccountPath = accountsPath + "/1"
	otherAccountPath  = accountsPath + "/2"
	ownAccountPath    = accountsPath + "/3"
)

var rolePrivileges = map[string][]string{
	"Administrator": {"Login", "ConfigureManager", "ConfigureUsers", "ConfigureSelf", "ConfigureComponents"},
	"Operator":      {"Login", "ConfigureSelf", "ConfigureComponents"},
	"ReadOnly":      {"Login", "ConfigureSelf"},
}

func (c call) changesPassword() bool {
	return c.Method == http.MethodPatch && strings.HasPrefix(c.path, accountsPath+"/")
}

func (b *BMC) serveAccounts(c call) reply {
	privileges, isRole := rolePrivileges[strings.TrimPrefix(c.path, rolesPath+"/")]
	switch {
	case b.faults.has(NoAccountService):
		return notFound(c)
	case c.path == accountServicePath:
		return c.read(b.accountService())
	case c.path == accountsPath:
		return c.read(collection(c.path, "ManagerAccount", "1", "2", "3"))
	case c.path == ownAccountPath && c.Method == http.MethodPatch:
		return b.patchAccount(c)
	case c.path == ownAccountPath:
		own := accountResource(c.path, b.m.config.Username, "Administrator")
		own["Locked"], own["PasswordChangeRequired"] = b.locked(), b.faults.has(PasswordChangeRequired)
		return b.tagged(c, own)
	case c.path == otherAccountPath:
		return c.read(accountResource(c.path, b.m.config.Username+"-monitor", "ReadOnly"))
	case c.path == unusedAccountPath:
		return c.read(accountResource(c.path, "", "ReadOnly"))
	case c.path == rolesPath:
		return c.read(collection(c.path, "Role", slices.Sorted(maps.Keys(rolePrivileges))...))
	case isRole:
		return c.read(resource(c.path, "Role.v1_3_1", object{
			"RoleId": path.Base(c.path), "IsPredefined": true, "AssignedPrivileges": privileges,
		}))
	default:
		return notFound(c)
	}
}

func (b *BMC) accountService() object {
	threshold := 0
	if b.faults.has(Lockout) {
		threshold = lockoutThreshold
	}
	policy := b.passwordPolicy()
	return resource(accountServicePath, "AccountService.v1_13_0", object{
		"ServiceEnabled": true, "Accounts": link(accountsPath), "Roles": link(rolesPath),
		"MinPasswordLength": policy.minLength, "MaxPasswordLength": policy.maxLength,
		"AccountLockoutThreshold": threshold, "AccountLockoutDuration": int(b.m.config.Timing.Lockout.Seconds()),
	})
}

func accountResource(uri, username, role string) object {
	return resource(uri, "ManagerAccount.v1_10_0", object{
		"UserName": username, "Password": nil, "Enabled": username != "", "Locked": false,
		"PasswordChangeRequired": false, "AccountTypes": []string{"Redfish"},
		"RoleId": role, "Links": object{"Role": link(rolesPath + "/" + role)},
	})
}

func (b *BMC) patchAccount(c call) reply {
	var patch map[string]string
	return c.act(http.MethodPatch, &patch, func() reply {
		if answer, failed := b.failsPrecondition(c); failed {
			return answer
		}
		password, given := patch["Password"]
		if !given || len(patch) > 1 {
			return refusal(http.StatusBadRequest, "PropertyNotWritable", "Of an account, only Password can be written.")
		}
		if objection := b.objection(password); objection != "" {
			return passwordRefusal(password, objection)
		}
		switch {
		case b.faults.strikes(PasswordIgnored):
		case b.faults.strikes(PasswordLate):
			b.m.after(b.m.config.Timing.LateWrite, func() { b.changePassword(password) })
		default:
			b.changePassword(password)
		}
		return noContent
	})
}

// passwordRefusal repeats the password, as the Base registry's message has a BMC do.
func passwordRefusal(password, objection string) reply {
	format := message("PropertyValueFormatError", fmt.Sprintf(
		"The value '%s' for the property Password is not a format that the property can accept.", password))
	format["MessageArgs"], format["RelatedProperties"] = []string{password, "Password"}, []string{"#/Password"}
	return errorReply(http.StatusBadRequest, format, message("Simulated.1.0.PasswordPolicy", objection))
}
