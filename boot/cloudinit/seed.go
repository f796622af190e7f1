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

// Attempt is the part of a seed that differs between the machines of a batch.
type Attempt struct {
	InstanceID   string
	Hostname     string
	PhoneHomeURL string
	InstalledURL string
	FailedURL    string
	ProgressURL  string
	SSHKeys      []string
}

// MetaData returns that document.
func (a Attempt) MetaData() (string, error) {
	root := mapping(
		plain("instance-id"), quoted(a.InstanceID),
		plain("local-hostname"), quoted(a.Hostname),
		// User data is written before an attempt's URLs exist; a jinja template finds them here.
		plain("reeve_phone_home_url"), quoted(a.PhoneHomeURL),
		plain("reeve_installed_url"), quoted(a.InstalledURL),
		plain("reeve_failed_url"), quoted(a.FailedURL),
		plain("reeve_progress_url"), quoted(a.ProgressURL),
	)
	if len(a.SSHKeys) > 0 {
		keys := sequence()
		for _, key := range a.SSHKeys {
			keys.Content = append(keys.Content, quoted(key))
		}
		root.Content = append(root.Content, plain("public-keys"), keys)
	}
	text, err := yaml.Marshal(root)
	return string(text), err
}

// Seed is the part that the tenant wrote.
type Seed struct {
	UserData      string
	NetworkConfig string
	// PhoneHome makes the installed OS call the attempt's PhoneHomeURL.
	PhoneHome bool
}

// Size is the bytes of text that the seed holds.
func (s Seed) Size() int { return len(s.UserData) + len(s.NetworkConfig) }

// ServedNetworkConfig returns that document, which may be empty.
func (s Seed) ServedNetworkConfig() string { return withoutBOM(s.NetworkConfig) }

// Prepare does the costly part of serving a seed, once for all the attempts that have it.
func (s Seed) Prepare() *Prepared { return s.prepare(fullBudget()) }

// PrepareSmall is Prepare for a seed that costs little. For any other it soon gives up, and returns nil.
func (s Seed) PrepareSmall() *Prepared {
	if s.Size() > MaxSmallSeed {
		return nil
	}
	b := smallBudget()
	if prepared := s.prepare(b); !b.exceeded() {
		return prepared
	}
	return nil
}

func (s Seed) prepare(b *budget) *Prepared {
	docs, err := s.documents(b)
	if err == nil {
		return &Prepared{documents: docs}
	}
	// Only an earlier release can have stored this. Without vendor data no new install becomes Ready,
	// but without user data a running OS would lose its seed, and with that its SSH host keys.
	prepared := &Prepared{documents: documents{user: document{before: withoutBOM(s.UserData)}}}
	if s.PhoneHome {
		prepared.unusable = err
	}
	return prepared
}

func (s Seed) documents(b *budget) (documents, error) {
	userData, err := decode(s.UserData, b)
	if err != nil || !s.PhoneHome && s.NetworkConfig == "" {
		return documents{user: document{before: userData}}, err
	}
	found, err := analyzeUserData(userData, b)
	if !s.PhoneHome {
		err = nil // what cannot be read is served all the same
	}
	switch {
	case err != nil:
		return documents{}, err
	case found.autoinstall && s.PhoneHome && found.pastLimit != nil:
		return documents{}, found.pastLimit
	case found.autoinstall:
		user, err := s.forInstaller(userData, found.root, b)
		return documents{user: user}, err
	case s.PhoneHome:
		return addPhoneHome(userData, &found)
	}
	return documents{user: document{before: userData}}, nil
}

type documents struct{ user, vendor document }

// Prepared holds a seed's user-data and vendor-data. It does not change, so requests can share it.
type Prepared struct {
	documents
	unusable error
}

// Size is the bytes of text that it holds, which is at most MaxServed.
func (p *Prepared) Size() int { return len(p.user.before) + len(p.user.after) }

// UserData returns that document in pieces, so that a large one is not copied.
func (p *Prepared) UserData(phoneHomeURL string) []string { return p.user.pieces(phoneHomeURL) }

// VendorData returns that document in pieces, or says why the user data leaves no way to phone home.
func (p *Prepared) VendorData(phoneHomeURL string) ([]string, error) {
	return p.vendor.pieces(phoneHomeURL), p.unusable
}
