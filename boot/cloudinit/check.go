package cloudinit

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/reeve/actors/lifecycle"
)

// Limits on a tenant's input, in bytes.
const (
	MaxUserData      = lifecycle.MaxUserDataBytes
	MaxNetworkConfig = lifecycle.MaxNetworkConfigBytes
)

// The fields of an instance that an Error can name.
const (
	FieldUserData      = "userData"
	FieldNetworkConfig = "networkConfig"
)

// Error says which field is unusable and what to do about it.
type Error struct {
	Field    string
	Problem  string
	TooLarge bool
}

func (e *Error) Error() string { return e.Field + ": " + e.Problem }

// Check returns an *Error when cloud-init could not use the input, or when
// phoneHome is asked for and cannot work with this user data.
func Check(userData, networkConfig string, phoneHome bool) error {
	if err := checkSize(FieldUserData, userData, MaxUserData); err != nil {
		return err
	}
	if err := checkSize(FieldNetworkConfig, networkConfig, MaxNetworkConfig); err != nil {
		return err
	}
	b := fullBudget()
	if err := checkNetworkConfig(networkConfig, b); err != nil {
		return &Error{Field: FieldNetworkConfig, Problem: err.Error()}
	}
	if err := checkUserData(userData, phoneHome, b); err != nil {
		return &Error{Field: FieldUserData, Problem: err.Error(), TooLarge: errors.Is(err, errUnpacksTooLarge)}
	}
	return nil
}

func checkUserData(userData string, phoneHome bool, b *budget) error {
	text, err := decode(userData, b)
	if err != nil {
		return err
	}
	found, err := analyzeUserData(text, b)
	if err = cmp.Or(found.pastLimit, err, found.ignored); err != nil || !phoneHome {
		return err
	}
	// Building the documents now ensures that whatever is accepted can also be served.
	if found.autoinstall {
		_, err = Seed{PhoneHome: true}.forInstaller(text, found.root, b)
	} else {
		_, err = addPhoneHome(text, &found)
	}
	return err
}

func checkSize(field, text string, limit int) error {
	if len(text) <= limit {
		return nil
	}
	return &Error{Field: field, TooLarge: true, Problem: fmt.Sprintf(
		"is %d bytes, and the limit is %d; let the machine download large files instead", len(text), limit)}
}
