package imagefields

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// checksumForms are the ways in which tools print a checksum, in lower case and with single spaces. Each gives the
// algorithm, if it names one, and the digits.
var checksumForms = []*regexp.Regexp{
	// BSD's and OpenSSL's: SHA256 (FILE) = DIGITS
	regexp.MustCompile(`^([a-z0-9-]+) ?\(.*\) ?= ?([0-9a-f]+)$`),
	// In groups, as certutil and some web pages print it.
	regexp.MustCompile(`^(?:([a-z0-9-]+) ?[:=] ?)?((?:[0-9a-f]{2,8} )+[0-9a-f]{2,8})$`),
	// PowerShell's: SHA256 DIGITS FILE
	regexp.MustCompile(`^((?:sha|md)[0-9-]+) ([0-9a-f]+)(?: .*)?$`),
	// Reeve's, and a line of sha256sum, which starts with a backslash if it has escaped the file's name.
	regexp.MustCompile(`^(?:([a-z0-9-]+) ?[:=] ?)?\\?([0-9a-f]+)(?: .*)?$`),
}

var (
	algorithmOfLength = map[int]string{32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
	algorithmSpelling = strings.NewReplacer("sha2-", "sha", "sha-", "sha", "sum", "")
	wholeDigest       = regexp.MustCompile(`\b[0-9a-f]{64,}\b`)
)

// ParseChecksum gives sha256: or sha512:, and lower-case digits. It quotes nothing, as a URL may stand in its place.
func ParseChecksum(pasted string) (string, error) {
	const (
		maxBytes = 1024
		wanted   = "give sha256: or sha512: and the digits, or the line that sha256sum prints for the file"
	)
	if len(pasted) > maxBytes {
		return "", fmt.Errorf("is %d bytes, and the limit is %d; %s", len(pasted), maxBytes, wanted)
	}
	text := strings.ToLower(strings.Join(strings.Fields(strings.TrimLeft(pasted, "\ufeff")), " "))
	var algorithm, digits string
	for _, form := range checksumForms {
		if parts := form.FindStringSubmatch(text); parts != nil {
			algorithm, digits = algorithmSpelling.Replace(parts[1]), strings.ReplaceAll(parts[2], " ", "")
			break
		}
	}
	switch byLength := algorithmOfLength[len(digits)]; {
	case strings.Contains(text, "://") && digits == "":
		return "", errors.New("is a URL, and Reeve fetches none; " + wanted)
	case strings.Contains(strings.TrimSpace(pasted), "\n") || hasTwoDigests(text):
		return "", errors.New("has several lines or checksums; give only the one of this image")
	case digits == "":
		return "", errors.New("is not a checksum in hexadecimal digits; " + wanted)
	case algorithm != "" && algorithm != "sha256" && algorithm != "sha512":
		return "", errors.New("is neither SHA-256 nor SHA-512; " + wanted)
	case algorithm == "" && (byLength == "md5" || byLength == "sha1"):
		return "", fmt.Errorf("has the %d digits of %s, which is too weak; %s", len(digits), byLength, wanted)
	case byLength == "" || algorithm != "" && algorithm != byLength:
		return "", fmt.Errorf("has %d digits, where sha256 has 64 and sha512 has 128; copy it again whole", len(digits))
	default:
		return byLength + ":" + digits, nil
	}
}

// hasTwoDigests lets a file be named after its own digest.
func hasTwoDigests(text string) bool {
	found := wholeDigest.FindAllString(text, 2)
	return len(found) == 2 && found[0] != found[1]
}
