package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// maxPasswordTries is how often one change is sent to a BMC that is busy, or does not show that it has taken it.
const maxPasswordTries = 3

// RotatePassword records new passwords beside a host's present ones. [PlanRotation] makes one for each host.
type RotatePassword struct {
	Changes []PasswordChange
	// Named is set for the host that the request names, whose earlier failures are then of no more interest.
	Named bool
}

// Kind names the message.
func (RotatePassword) Kind() string { return "rotate-password" }

func (RotatePassword) reservable() {}

func (m RotatePassword) apply(t *turn) *spec.RequestError {
	if err := t.env.requireFormat(FormatConditions); err != nil {
		return err
	}
	if m.Named {
		t.clearCondition(PasswordNotChanged)
	}
	for target := range t.Spec.Targets() {
		i := slices.IndexFunc(m.Changes, func(c PasswordChange) bool { return c.DPU == t.Spec.DPUName(target) })
		if i < 0 {
			continue
		}
		message := "asked for a new password on " + t.Spec.BMCName(target)
		if m.Changes[i].Step == passwordAwaitsSender {
			message += ", which host " + m.Changes[i].Sender + " shares and will set"
		}
		t.setPasswordChange(target, m.Changes[i])
		t.clearPasswordConditions(target)
		t.emitForOperator(Event{Kind: EventConfigured, Message: message})
	}
	return nil
}

// account is one host's use of a BMC's account.
type account struct {
	host   *Host
	target spec.Target
}

func (a account) endpoint() spec.Endpoint { return a.host.Spec.Endpoint(a.target) }

// isSameAs knows one BMC under two names once both have been identified.
func (a account) isSameAs(b account) bool {
	peer := a.host.Hardware.Of(a.target).Peer
	sameBMC := a.endpoint().Address == b.endpoint().Address || peer != "" && peer == b.host.Hardware.Of(b.target).Peer
	return sameBMC && a.endpoint().Username == b.endpoint().Username
}

// PlanRotation gives the reservations, by host name, that change the passwords of a host's BMCs. Each BMC gets a
// random one unless one is given. The hosts must include the host itself, and all that share a BMC with it.
func PlanRotation(
	host *Host, hosts []*Host, given spec.Optional[spec.Secret], env Env,
) (map[string]RotatePassword, *spec.RequestError) {
	if err := checkRotation(host, given, env); err != nil {
		return nil, err
	}
	plan := map[string]RotatePassword{host.Name: {Named: true}}
	var planned []account
	for target := range host.Spec.Targets() {
		own := account{host, target}
		if slices.ContainsFunc(planned, own.isSameAs) {
			continue
		}
		planned = append(planned, own)
		users := usersOf(own, hosts)
		if err := checkUsers(own, users, given); err != nil {
			return nil, err
		}
		if host.passwordChange(target).running() || given.Set && allHave(users, given.Value) {
			continue
		}
		change := PasswordChange{
			ID: NewOperation(env.Random), Sender: host.Name, SenderDPU: host.Spec.DPUName(target), Password: given.Value,
		}
		if !given.Set {
			change.Password = randomPassword(env.Random)
		}
		for _, user := range users {
			part := plan[user.host.Name]
			part.Changes = append(part.Changes, change.as(user, user == own))
			plan[user.host.Name] = part
		}
	}
	return plan, nil
}

// as gives one host's part in a change.
func (c PasswordChange) as(user account, sends bool) PasswordChange {
	c.DPU, c.Step = user.host.Spec.DPUName(user.target), passwordAwaitsSender
	if sends {
		c.Step, c.TriesLeft = passwordToSend, maxPasswordTries
	}
	return c
}

func checkRotation(host *Host, given spec.Optional[spec.Secret], env Env) *spec.RequestError {
	if given.Set && (given.Value == "" || len(given.Value) > spec.MaxCredentialLength ||
		!spec.IsPrintable(string(given.Value))) {
		return spec.Invalid("password", fmt.Sprintf(
			"must be 1 to %d bytes, with no line break or control character; leave it out for a random one",
			spec.MaxCredentialLength))
	}
	if host.speaksIPMI() {
		return wrongState("Reeve changes no password over IPMI; change it by the BMC's own interface, and then run: " +
			"reeve host update " + host.Name + " --bmc-password-file FILE")
	}
	if doubt := host.identityDoubt(); doubt != "" {
		return wrongState("no password is changed while " + doubt)
	}
	for target := range host.Spec.Targets() {
		switch known, condition := host.Hardware.Of(target), host.bmcCondition(target); {
		case condition.Code == BMCCredentials && !condition.WantsNewPassword:
			// A second password would be tried too, and bring the account nearer to its lockout.
			return wrongState(host.Spec.BMCName(target) + " refuses the password on record, which a change needs; " +
				"correct that with reeve host update, or name a host that logs in to the same BMC")
		case condition.WantsNewPassword && given.Value == host.Spec.Endpoint(target).Password:
			return spec.Invalid("password", "is the one that "+host.Spec.BMCName(target)+" demands to have replaced")
		case host.Spec.Endpoint(target).Username == "":
			return wrongState(host.Spec.BMCName(target) + " is registered without a user name, so it has no account")
		case known.NewSerial != "" || known.NewPin != "":
			return wrongState(host.Spec.BMCName(target) + " shows a new serial or certificate, and may be another " +
				"machine's; accept that first, or correct the address")
		}
	}
	return env.requireFormat(FormatConditions)
}

func usersOf(own account, hosts []*Host) (users []account) {
	for _, host := range hosts {
		for target := range host.Spec.Targets() {
			if user := (account{host, target}); own.isSameAs(user) {
				users = append(users, user)
			}
		}
	}
	return users
}

func allHave(users []account, password spec.Secret) bool {
	return !slices.ContainsFunc(users, func(user account) bool { return user.endpoint().Password != password })
}

// checkUsers lets a request join a change that its own host has a part in. No third password is taken on, since either
// of the two may be the one that the BMC has.
func checkUsers(own account, users []account, given spec.Optional[spec.Secret]) *spec.RequestError {
	joins := own.host.passwordChange(own.target).running()
	for _, user := range users {
		if err := user.endpoint().CheckIPMIPassword("password", given.Value); err != nil {
			err.Message += " on host " + user.host.Name
			return err
		}
		change := user.host.passwordChange(user.target)
		if change.running() && (!joins || change.Replaced || given.Set && given.Value != change.Password) {
			return wrongState(fmt.Sprintf("host %s has yet to see which of two passwords %s takes; ask again "+
				"once it has, or see: reeve host explain %[1]s", user.host.Name, user.host.Spec.BMCName(user.target)))
		}
	}
	return nil
}

// randomPassword suits the strictest BMCs: 16 characters, which IPMI allows too, with a letter first, one of each
// class, no repeat or run such as "ab", and no sign that a shell or a vendor's form would treat specially.
func randomPassword(random func() uint64) spec.Secret {
	const length = 16
	classes := []string{"ABCDEFGHJKLMNPQRSTUVWXYZ", "abcdefghijkmnopqrstuvwxyz", "23456789", "-_"}
	letters, all := classes[0]+classes[1], strings.Join(classes, "")
	for {
		password := []byte{letters[random()%uint64(len(letters))]}
		for len(password) < length {
			const lowerCase = 0x20
			next := all[random()%uint64(len(all))]
			if step := int(next|lowerCase) - int(password[len(password)-1]|lowerCase); step < -1 || step > 1 {
				password = append(password, next)
			}
		}
		if !slices.ContainsFunc(classes, func(class string) bool { return !strings.ContainsAny(string(password), class) }) {
			return spec.Secret(password)
		}
	}
}
