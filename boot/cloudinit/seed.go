package cloudinit

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The documents of a seed, by the names that cloud-init asks for.
const (
	MetaData      = "meta-data"
	UserData      = "user-data"
	VendorData    = "vendor-data"
	NetworkConfig = "network-config"
)

// ErrNoDocument is the error for any other name.
var ErrNoDocument = errors.New("a seed holds meta-data, user-data, vendor-data and network-config")

// Seed is what one attempt tells cloud-init.
type Seed struct {
	InstanceID    string
	Hostname      string
	UserData      string
	NetworkConfig string
	// PhoneHome makes the installed OS call PhoneHomeURL.
	PhoneHome    bool
	PhoneHomeURL string
	InstalledURL string
	FailedURL    string
}

// Document returns the named document, which may be empty.
func (s Seed) Document(name string) (string, error) {
	switch name {
	case MetaData:
		return s.metaData()
	case NetworkConfig:
		return withoutBOM(s.NetworkConfig), nil
	case UserData:
		docs, err := s.userAndVendorData()
		return docs.user, err
	case VendorData:
		docs, err := s.userAndVendorData()
		return docs.vendor, err
	}
	return "", ErrNoDocument
}

func (s Seed) userAndVendorData() (documents, error) {
	if !s.PhoneHome {
		return documents{user: withoutBOM(s.UserData)}, nil
	}
	return addPhoneHome(withoutBOM(s.UserData), s.PhoneHomeURL)
}

func (s Seed) metaData() (string, error) {
	text, err := yaml.Marshal(mapping(
		plain("instance-id"), quoted(s.InstanceID),
		plain("local-hostname"), quoted(s.Hostname),
		// User data is written before an attempt's URLs exist; a jinja template finds them here.
		plain("reeve_phone_home_url"), quoted(s.PhoneHomeURL),
		plain("reeve_installed_url"), quoted(s.InstalledURL),
		plain("reeve_failed_url"), quoted(s.FailedURL),
	))
	return string(text), err
}

// withoutBOM drops the mark that would hide the first line from cloud-init.
func withoutBOM(text string) string { return strings.TrimPrefix(text, "\ufeff") }
