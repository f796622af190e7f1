package cli

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"unicode"

	"example.com/reeve/api/client"
	"example.com/reeve/cmd/reeve/internal/datadir"
)

// defaultServer is tried when there is a token, but no server is named or found.
const defaultServer = "http://127.0.0.1:8470"

// connect settles the server and the token. It sends nothing.
func (s *session) connect() error {
	options := client.Options{Server: s.setting("server", "REEVE_SERVER"), CAFile: s.setting("ca-file", "REEVE_CA_FILE")}
	var err error
	if options.Token, err = s.givenToken(); err != nil {
		return err
	}
	if options.Server == "" || options.Token == "" {
		if err := s.discover(&options); err != nil {
			return err
		}
	}
	if s.api, err = client.New(options); err != nil {
		return usagef("%v", err)
	}
	return nil
}

func (s *session) givenToken() (token string, err error) {
	switch {
	case s.given("token") && s.given("token-file"):
		return "", usagef("give --token or --token-file, not both")
	case s.given("token-file"):
		s.tokenSource = "--token-file"
		if token, err = s.readSecret("token-file", "Token"); err != nil {
			return "", err
		}
	case s.given("token"):
		token, s.tokenSource = s.flag("token"), "--token"
	case os.Getenv("REEVE_TOKEN") != "":
		token, s.tokenSource = os.Getenv("REEVE_TOKEN"), "REEVE_TOKEN"
	default:
		return "", nil
	}
	// An empty shell variable must not turn a tenant's command into the administrator's.
	if token = strings.TrimSpace(token); token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", usagef("the token from %s is empty, or more than one line", s.tokenSource)
	}
	return token, nil
}

// discover fills in what is missing from the Reeve that runs on this machine. That one's admin
// token goes to no other server.
func (s *session) discover(options *client.Options) error {
	local, err := datadir.FindServer("")
	switch {
	case err == nil && (options.Server == "" || sameServer(options.Server, local.URL)):
		options.Server, options.CAFile = local.URL, cmp.Or(options.CAFile, local.CertFile)
		if options.Token == "" {
			options.Token, s.tokenSource = local.Token, "the data folder"
		}
	case options.Server != "":
		return exitf(exitDenied, "there is no token for this server; give one with REEVE_TOKEN, --token-file or --token")
	case !errors.Is(err, datadir.ErrNoServer):
		return err
	case options.Token != "":
		options.Server = defaultServer
	default:
		return exitf(exitUnavailable, "%v",
			err).with("Start one with `reeve serve`, or name a server and a token with REEVE_SERVER and REEVE_TOKEN.")
	}
	return nil
}

func sameServer(a, b string) bool {
	canonical := func(url string) string {
		return strings.Replace(strings.TrimPrefix(strings.TrimRight(url, "/"), "http://"), "localhost:", "127.0.0.1:", 1)
	}
	return canonical(a) == canonical(b)
}
