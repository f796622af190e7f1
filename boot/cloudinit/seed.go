package cloudinit

import (
	"errors"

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
	case UserData, VendorData:
		return s.userOrVendorData(name)
	}
	return "", ErrNoDocument
}

func (s Seed) userOrVendorData(name string) (string, error) {
	if name == VendorData && !s.PhoneHome {
		return "", nil
	}
	docs, err := s.userAndVendorData()
	switch {
	case name == VendorData:
		return docs.vendor, err
	case err != nil:
		// Only an earlier release can have stored this. Without vendor data no new install becomes Ready,
		// but without user data a running OS would lose its seed, and with that its SSH host keys.
		return withoutBOM(s.UserData), nil
	}
	return docs.user, nil
}

func (s Seed) userAndVendorData() (docs documents, err error) {
	if docs.user, err = decode(s.UserData); err != nil {
		return documents{}, err
	}
	if s.PhoneHome {
		if docs, err = addPhoneHome(docs.user, s.PhoneHomeURL); err != nil {
			return documents{}, err
		}
	}
	docs.user, err = withNetwork(docs.user, s.NetworkConfig)
	return docs, err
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
