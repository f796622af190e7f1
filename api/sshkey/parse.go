package sshkey

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/textfile"
)

const (
	// MaxTextBytes bounds a text of one key or several.
	MaxTextBytes = 256 << 10
	// MaxKeyBytes holds an RSA key of 16,384 bits, the largest that OpenSSH takes.
	MaxKeyBytes     = 3 << 10
	maxCommentBytes = 255
)

// ErrPrivate is the error for any text that holds a private key.
var ErrPrivate = errors.New("is a private key, which must stay on your machine; give its public key, " +
	"which is in the file that ends in .pub, or is printed by: ssh-keygen -y -f FILE")

var errPuTTY = fmt.Errorf("%w (for PuTTY's: puttygen -L FILE)", ErrPrivate)

// privateKey matches the armour of OpenSSH, PEM and ssh.com, and the start of OpenSSH's base64 without its armour.
var privateKey = regexp.MustCompile(`(?i:(BEGIN|END)[A-Z0-9 ]*PRIVATE KEY)|b3BlbnNzaC1rZXktdjE|SSH PRIVATE KEY FILE`)

// CheckNotPrivate gives [ErrPrivate] for a text that holds a private key.
func CheckNotPrivate(text string) error {
	switch {
	case strings.Contains(text, "PuTTY-User-Key-File"):
		return errPuTTY
	case privateKey.MatchString(text):
		return ErrPrivate
	}
	return nil
}

// Key is a public key and its comment.
type Key struct {
	public  ssh.PublicKey
	Comment string
}

// Type is the algorithm, such as ssh-ed25519.
func (k Key) Type() string { return k.public.Type() }

// Fingerprint is as ssh-keygen -l prints it.
func (k Key) Fingerprint() string { return ssh.FingerprintSHA256(k.public) }

// Line is the key as a line of an authorized_keys file.
func (k Key) Line() string { return strings.TrimSpace(k.bare() + " " + k.Comment) }

func (k Key) bare() string { return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.public))) }

// Parse reads one or more keys, as lines of an authorized_keys file or as blocks of RFC 4716.
func Parse(text string) ([]Key, error) {
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("is %d bytes, and the limit for public keys is %d", len(text), MaxTextBytes)
	}
	if err := CheckNotPrivate(text); err != nil {
		return nil, err
	}
	lines := strings.Split(textfile.UnixLines(text), "\n")
	for i, line := range lines {
		// Files that have been joined each bring their byte order mark.
		lines[i] = strings.TrimSpace(strings.TrimLeft(line, "\ufeff"))
	}
	var keys []Key
	for at := 0; at < len(lines); at++ {
		if lines[at] == "" || strings.HasPrefix(lines[at], "#") {
			continue
		}
		key, length, err := parseFirst(lines[at:])
		switch {
		case err != nil && at > 0:
			return nil, fmt.Errorf("line %d %w", at+1, err)
		case err != nil:
			return nil, err
		}
		keys, at = append(keys, key), at+length-1
	}
	if len(keys) == 0 {
		return nil, errors.New("is empty; " + whatAKeyIs)
	}
	return keys, nil
}

// ParseOne is [Parse] for a text that must hold a single key.
func ParseOne(text string) (Key, error) {
	keys, err := Parse(text)
	switch {
	case err != nil:
		return Key{}, err
	case len(keys) > 1:
		return Key{}, fmt.Errorf("holds %d keys, and a name stands for one; store each under a name of its own", len(keys))
	}
	return keys[0], nil
}

const whatAKeyIs = "a public key is one line, such as: ssh-ed25519 AAAAC3Nz… me@laptop"

// parseFirst reads the key that the lines start with, and says how many of them it takes.
func parseFirst(lines []string) (key Key, length int, err error) {
	switch first := lines[0]; {
	case first == blockStart:
		key, length, err = parseBlock(lines)
	case first == "-----BEGIN PUBLIC KEY-----":
		err = errors.New("is in PEM form; convert it with: ssh-keygen -i -m PKCS8 -f FILE")
	case first == "-----BEGIN RSA PUBLIC KEY-----":
		err = errors.New("is in PEM form; convert it with: ssh-keygen -i -m PEM -f FILE")
	default:
		key, err = parseLine(first)
		length = 1
	}
	if err != nil {
		return Key{}, 0, err
	}
	if _, certificate := key.public.(*ssh.Certificate); certificate {
		return Key{}, 0, errors.New("is a certificate; give the public key that it was made for")
	}
	if size := len(key.bare()); size > MaxKeyBytes {
		return Key{}, 0, fmt.Errorf("is a key of %d bytes, and the limit is %d", size, MaxKeyBytes)
	}
	key.Comment = spec.Printable(key.Comment, maxCommentBytes)
	return key, length, nil
}

var keyType = regexp.MustCompile(`^(ssh|ecdsa|sk)-\S+ `)

func parseLine(line string) (Key, error) {
	// A web page or a chat may have put other kinds of space between the fields.
	line = strings.Join(strings.Fields(line), " ")
	public, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	switch {
	case err != nil && keyType.MatchString(line):
		return Key{}, errors.New("is a damaged key: it may be cut short, or broken over several lines; copy it again whole")
	case err != nil:
		return Key{}, errors.New("is not a public key; " + whatAKeyIs)
	case len(options) > 0:
		// Dropping from= or command= would let the key do more than its owner meant.
		return Key{}, errors.New("has options or a host's name before the key; " +
			"remove them, or put a key with options into the user data")
	case strings.Contains(comment, " AAAA"):
		return Key{}, errors.New("has a second key on the same line; put each on a line of its own")
	}
	return Key{public, comment}, nil
}
