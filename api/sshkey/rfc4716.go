package sshkey

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// The markers of RFC 4716, in which PuTTY saves a public key.
const (
	blockStart = "---- BEGIN SSH2 PUBLIC KEY ----"
	blockEnd   = "---- END SSH2 PUBLIC KEY ----"
)

// parseBlock reads the block that the lines start with, and says how many of them it takes.
func parseBlock(lines []string) (key Key, length int, err error) {
	damaged := errors.New("is a damaged SSH2 public key: it may be cut short; copy it again whole")
	end := slices.Index(lines, blockEnd)
	if end < 0 {
		return Key{}, 0, damaged
	}
	var body strings.Builder
	// A header goes on after a backslash.
	for line := range strings.SplitSeq(strings.ReplaceAll(strings.Join(lines[1:end], "\n"), "\\\n", ""), "\n") {
		switch tag, value, isHeader := strings.Cut(line, ":"); {
		case !isHeader:
			body.WriteString(line)
		case strings.EqualFold(tag, "Comment"):
			key.Comment = strings.Trim(value, ` "`)
		}
	}
	blob, err := base64.StdEncoding.DecodeString(body.String())
	if err == nil {
		key.public, err = ssh.ParsePublicKey(blob)
	}
	if err != nil {
		return Key{}, 0, damaged
	}
	return key, end + 1, nil
}
