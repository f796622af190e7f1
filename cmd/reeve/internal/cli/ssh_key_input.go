package cli

import (
	"os"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/client"
	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// readPublicKeys takes a file, or the text of one, and gives a line for each key. Only what has been read as a public
// key leaves the machine. What names the flag or argument in errors.
func (s *session) readPublicKeys(what, given string) ([]string, error) {
	text := given
	isText := sshkey.CheckNotPrivate(given) != nil || strings.Contains(given, "AAAA") || strings.HasPrefix(given, "ssh-")
	if !isText || isFile(given) {
		content, err := s.readFile(what, given, maxTextFile)
		if err != nil {
			return nil, err
		}
		if given != StandardStream {
			what = given
		}
		// Only a comment can be other than ASCII, so its encoding is no reason to refuse a key.
		if text, err = textfile.Decode(content, textfile.UTF8); err != nil {
			text = strings.ToValidUTF8(strings.ReplaceAll(string(content), "\x00", ""), "?")
		}
	}
	keys, err := sshkey.Parse(text)
	if err != nil {
		return nil, usagef("%s: %v", what, err)
	}
	lines := make([]string, len(keys))
	for i, key := range keys {
		lines[i] = key.Line()
	}
	return lines, nil
}

// readSSHKeyFlags gives the names and the public keys of --ssh-key, or nil without it. The tenant is whose names count.
func (s *session) readSSHKeyFlags(tenant func() (string, error)) ([]string, error) {
	if !s.given("ssh-key") {
		return nil, nil
	}
	values, err := s.cmd.Flags().GetStringArray("ssh-key")
	if err != nil {
		return nil, err
	}
	keys := []string{}
	for _, given := range values {
		isName, err := s.namesStoredKey(given, tenant)
		found := []string{given}
		if err == nil && !isName {
			found, err = s.readPublicKeys("--ssh-key", given)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, found...)
	}
	return keys, nil
}

// namesStoredKey puts a stored key before a file of the same name, which is often that key's private half.
func (s *session) namesStoredKey(given string, tenant func() (string, error)) (bool, error) {
	if spec.CheckName("name", given) != nil {
		return false, nil
	}
	if !isFile(given) {
		return true, nil
	}
	owner, err := tenant()
	if err == nil {
		_, err = s.api.SSHKeys(owner).Get(s.ctx, given)
	}
	if client.CodeOf(err) == wire.CodeNotFound {
		return false, nil
	}
	return true, err
}
