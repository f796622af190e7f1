package cloudinit

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxEncodings bounds the layers of base64 around user data. Two are common, when a program encodes what
// is encoded already.
const maxEncodings = 4

const (
	gzipMagic     = "\x1f\x8b\x08"
	byteOrderMark = "\ufeff"
)

var (
	errUnpacksTooLarge = fmt.Errorf("is base64 of gzip that unpacks to more than the limit of %d bytes; "+
		"let the machine download large files instead", MaxUserData)
	errDamagedBase64 = errors.New(
		"is base64 that is cut off or has other characters in it; encode it again, or send the plain text")
	errDamagedGzip  = errors.New("is base64 of gzip that is cut off or damaged; pack it again, or send the plain text")
	errEncodedOften = fmt.Errorf("is encoded as base64 more than %d times over; send the plain text", maxEncodings)
	errNotUTF8      = errors.New(
		"is base64 of text that is not UTF-8, which cloud-init would ignore; save it as UTF-8, and encode it again")

	kickstartSections = []string{"%packages", "%pre", "%pre-install", "%post", "%end"}
	// toStandardBase64 joins wrapped lines, and maps the alphabet for URLs.
	toStandardBase64 = strings.NewReplacer("\n", "", "\r", "", " ", "", "\t", "", "-", "+", "_", "/")
)

// decode gives user data as its reader needs it. NoCloud decodes no base64, which other clouds' APIs ask for.
// Base64 of anything unknown stays as it is, because the tenant's own program may expect it so.
func decode(userData string, b *budget) (string, error) {
	userData = withFirstLineFirst(userData)
	for text, layers := userData, 0; ; layers++ {
		if isKnown(text, b) {
			if layers > 0 && !utf8.ValidString(text) {
				return "", errNotUTF8
			}
			return text, nil
		}
		inner, err := decodeLayer(text, b)
		switch {
		case err != nil:
			return "", err
		case inner == "":
			return userData, nil
		case layers == maxEncodings:
			return "", errEncodedOften
		}
		text = withFirstLineFirst(inner)
	}
}

// decodeLayer undoes one base64, and any gzip inside it. It gives nothing for text that is not base64.
func decodeLayer(text string, b *budget) (string, error) {
	// `terraform output` prints a value in quotes.
	encoded := strings.TrimRight(strings.Trim(toStandardBase64.Replace(text), `"'`), "=")
	decoded, err := base64.RawStdEncoding.DecodeString(encoded)
	inner := string(decoded)
	packed := strings.HasPrefix(inner, gzipMagic)
	switch {
	case err != nil && (packed || isKnown(inner, b)):
		return "", errDamagedBase64
	case err != nil:
		return "", nil
	case packed:
		return gunzip(inner, &b.unpacked)
	}
	return inner, nil
}

func gunzip(packed string, unpacked *allowance) (string, error) {
	reader, err := gzip.NewReader(strings.NewReader(packed))
	if err != nil {
		return "", errDamagedGzip
	}
	text, err := io.ReadAll(io.LimitReader(unpacked.limit(reader), MaxUserData+1))
	if err := unpacked.spend(len(text)); err != nil {
		return "", err
	}
	switch {
	case len(text) > MaxUserData:
		return "", errUnpacksTooLarge
	case err != nil:
		return "", errDamagedGzip
	}
	return string(text), nil
}

// isKnown says that text is meant for cloud-init or an installer, whether or not that could read it.
func isKnown(text string, b *budget) bool {
	if strings.Contains(text, "\x00") && sniff(text, "") == "" {
		return isUTF16(text) || mangledGzip.MatchString(text) // a binary archive is not known, whatever it holds
	}
	return sniff(text, "") != "" || isMIME(text) || isInstallerFile(text) || whyIgnored(text, b) != nil
}

// isInstallerFile looks for a line that only a preseed or a Kickstart file has.
func isInstallerFile(text string) bool {
	for line := range strings.Lines(text) {
		end := strings.IndexAny(line, " \t\r\n")
		if end < 0 {
			end = len(line)
		}
		switch word, rest := line[:end], line[end:]; {
		case word == "d-i":
			question, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			if strings.Contains(question, "/") {
				return true
			}
		case word == "rootpw" && rest != "", slices.Contains(kickstartSections, word):
			return true
		}
	}
	return false
}

// withFirstLineFirst drops a byte order mark, and the blank start that a heredoc leaves,
// from the formats that work only when their first line is the very first.
func withFirstLineFirst(text string) string {
	text = withoutBOM(text)
	trimmed := strings.TrimLeft(text, " \t\r\n")
	if format := sniff(trimmed, ""); format == typeScript || format == typeJinja || trimmed != text && isMIME(trimmed) {
		return trimmed
	}
	return text
}

// withoutBOM drops the mark that would hide the first line from cloud-init.
func withoutBOM(text string) string { return strings.TrimPrefix(text, byteOrderMark) }
