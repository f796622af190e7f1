package sim

import (
	"fmt"
	"strings"
	"unicode"
)

// passwordPolicy counts upper case, lower case, digits and symbols as the four kinds of character.
type passwordPolicy struct{ minLength, maxLength, kinds int }

func (b *BMC) passwordPolicy() passwordPolicy {
	if b.faults.has(StrictPasswords) {
		return passwordPolicy{minLength: 13, maxLength: 20, kinds: 4}
	}
	return passwordPolicy{minLength: 8, maxLength: 40, kinds: 2}
}

// objection is why the BMC will not take a password, or empty.
func (b *BMC) objection(password string) string {
	switch policy := b.passwordPolicy(); {
	case strings.ContainsFunc(password, func(r rune) bool { return r < ' ' || r > '~' }):
		return "The password may have only printable ASCII characters."
	case len(password) < policy.minLength || len(password) > policy.maxLength:
		return fmt.Sprintf("The password must have %d to %d characters.", policy.minLength, policy.maxLength)
	case characterKinds(password) < policy.kinds:
		return fmt.Sprintf("The password must have %d of: upper case, lower case, digits, symbols.", policy.kinds)
	case password == b.currentPassword():
		return "The password must differ from the current one."
	case b.faults.strikes(PasswordRejected):
		return "The password is based on a dictionary word."
	default:
		return ""
	}
}

func characterKinds(password string) int {
	isSymbol := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	kinds := 0
	for _, isKind := range []func(rune) bool{unicode.IsUpper, unicode.IsLower, unicode.IsDigit, isSymbol} {
		if strings.ContainsFunc(password, isKind) {
			kinds++
		}
	}
	return kinds
}
