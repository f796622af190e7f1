package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/reeve/actors/lifecycle"
)

// Check reports the invalid values among the keys or, without any, among all settings, each taken by itself.
func (s *Settings) Check(keys ...string) error {
	var problems []error
	for _, row := range s.rows(keys) {
		if err := row.value.check(); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", row.key, err))
		}
	}
	return errors.Join(problems...)
}

// Validate reports every invalid value or combination, each under its setting's name.
func (s *Settings) Validate() error {
	if err := s.Check(); err != nil {
		return err
	}
	var problems []error
	if s.ProvisioningQuietWindow >= s.ProvisioningDeadline {
		problems = append(problems, fmt.Errorf("provisioning_quiet_window (%s) must be shorter than "+
			"provisioning_deadline (%s), or no quiet install could finish",
			showDuration(s.ProvisioningQuietWindow), showDuration(s.ProvisioningDeadline)))
	}
	if s.DatabaseURL != "" && s.SecretKey == "" {
		problems = append(problems, errors.New("secret_key: it must be given with database_url, the same on all nodes: "+
			"use the key that the site already has, or for a new site make one with `openssl rand -hex 32`"))
	}
	if (s.APITLSCertFile == "") != (s.APITLSKeyFile == "") {
		problems = append(problems, errors.New("api_tls_cert_file and api_tls_key_file: give both or neither"))
	}
	if s.ReleaseErase == lifecycle.EraseScript && s.ReleaseEraseScript == "" {
		problems = append(problems,
			errors.New(`release_erase_script: name the file of the iPXE script that release_erase = "script" runs`))
	}
	if s.APIListen == s.BootListen && !strings.HasSuffix(s.APIListen, ":0") {
		problems = append(problems,
			errors.New("api_listen and boot_listen: give each its own port, so that booting machines cannot reach the API"))
	}
	return errors.Join(problems...)
}

func checkDataDir(dir string) error {
	if dir == "" {
		return errors.New("name a folder; there is no default for a user without a home")
	}
	return nil
}

// checkAgentDir allows a folder that `reeve agent build` has yet to make.
func checkAgentDir(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return checkFolder(dir)
}

// checkKernelArgs refuses what iPXE, which has no quoting, would obey instead of passing it on.
func checkKernelArgs(args string) error {
	if len(args) > maxKernelArgs {
		return fmt.Errorf("has %d bytes, and may have %d", len(args), maxKernelArgs)
	}
	if strings.ContainsFunc(args, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		return errors.New("must be one line of ASCII, without a backslash")
	}
	for word := range strings.FieldsSeq(args) {
		if word == "||" || word == "&&" || word == ";" || strings.HasPrefix(word, "#") {
			return fmt.Errorf("has the word %q, at which iPXE would end the kernel line", word)
		}
	}
	return nil
}

func checkDatabaseURL(address string) error {
	if address == "" {
		return nil
	}
	// The driver's own message quotes the URL, and cannot find the password in a malformed one.
	_, err := pgconn.ParseConfig(address)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("a file that it names cannot be read: %w", missing)
	}
	if err != nil {
		return errors.New("it is not a PostgreSQL URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE; " +
			"write characters such as @ / # % in a password as %40 %2F %23 %25")
	}
	return nil
}

func checkSecret(least int) func(string) error {
	return func(secret string) error {
		if secret != "" && utf8.RuneCountInString(secret) < least {
			return fmt.Errorf("it is too short: give %d or more characters, such as those of `openssl rand -hex 32`", least)
		}
		if strings.ContainsFunc(secret, unicode.IsControl) {
			return errors.New("it holds a line break or another control character: give it on one line")
		}
		return nil
	}
}

// CheckSecretKey refuses what the setting secret_key would.
func CheckSecretKey(key string) error { return checkSecret(minSecretKey)(key) }

func checkListen(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil || strings.ContainsAny(host, " /@") {
		return fmt.Errorf("%q is not an address and a port, such as 127.0.0.1:8470, or :8470 for every interface", address)
	}
	return nil
}

// plainURL admits nothing that an iPXE script or a kernel command line would take for syntax.
var plainURL = regexp.MustCompile(`^https?://[A-Za-z0-9._~:/\[\]%-]+$`)

func checkBaseURL(address string) error {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	if err == nil && parsed.Port() != "" {
		_, err = strconv.ParseUint(parsed.Port(), 10, 16)
	}
	if err != nil || !plainURL.MatchString(address) || parsed.Hostname() == "" {
		return errors.New("it is not a plain URL such as http://192.0.2.1:8471, without a user, a query or spaces")
	}
	if net.ParseIP(parsed.Hostname()).IsUnspecified() {
		return fmt.Errorf("nobody can connect to %s: give an address that others reach this machine by", parsed.Hostname())
	}
	return nil
}

func checkFile(name string) error   { return checkReadable(name, false) }
func checkFolder(name string) error { return checkReadable(name, true) }

func checkReadable(name string, folder bool) error {
	if name == "" {
		return nil
	}
	if strings.Contains(name, "-----BEGIN") || strings.ContainsFunc(name, unicode.IsControl) {
		return errors.New("give the name of a file, not its content")
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case folder && !info.IsDir():
		return fmt.Errorf("%s is not a folder", name)
	case !folder && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file", name)
	}
	return nil
}

func checkInterface(name string) error {
	if strings.ContainsAny(name, " /") || net.ParseIP(name) != nil {
		return fmt.Errorf("%q is not the name of a network interface, such as eth1; `ip link` lists them", name)
	}
	return nil
}

var nodeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$`)

func checkNodeName(name string) error {
	if name != "" && !nodeName.MatchString(name) {
		return fmt.Errorf("%q is not a name: use up to 253 letters, digits, dots, hyphens and underscores", name)
	}
	return nil
}
