package cloudinit

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// messageWithPart returns a MIME message of the tenant's user data, unchanged, and one more part after it.
// That part's content goes between start and end.
func messageWithPart(user document, name, contentType string) (start document, end string) {
	text := user.before + user.after
	// A hash makes a boundary that does not occur in the text, and that is the same on every node.
	boundary := fmt.Sprintf("reeve-%.16x", sha256.Sum256([]byte(text)))
	head := fmt.Sprintf("Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n\n--%s\n", boundary, boundary)
	switch {
	case isMIME(text):
	case strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '\r' }):
		// Python's mail parser would change these bytes.
		head += "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n"
		user = inBase64(user)
	default:
		head += "Content-Type: text/plain\n\n"
	}
	nextPart := fmt.Sprintf("\n--%s\nContent-Type: %s\nContent-Disposition: attachment; filename=%q\n\n",
		boundary, contentType, name)
	return user.between(head, nextPart), "\n--" + boundary + "--\n"
}

// inBase64 encodes a document's pieces apart, which needs whole groups of three bytes in all but the last.
// A call in user data ends a line of YAML, so spaces can fill up its last group.
func inBase64(d document) document {
	if d.call == nil {
		return document{before: base64Lines(d.before + d.after)}
	}
	whole := len(d.before) / 3 * 3
	rest, call := strings.Clone(d.before[whole:]), d.call
	return document{
		before: base64Lines(d.before[:whole]),
		call: func(url string) string {
			text := rest + call(url) + "  "
			return base64Lines(text[:len(text)/3*3])
		},
		after: base64Lines(d.after),
	}
}

func base64Lines(text string) string {
	const bytesInLine = 57
	lines := make([]byte, 0, base64.StdEncoding.EncodedLen(len(text))+len(text)/bytesInLine+1)
	for line := range slices.Chunk([]byte(text), bytesInLine) {
		lines = append(base64.StdEncoding.AppendEncode(lines, line), '\n')
	}
	return string(lines)
}
