package imagefields

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestChecksumsAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	for algorithm, digits := range map[string]string{
		"sha256": fmt.Sprintf("%x", sha256.Sum256(nil)), "sha512": fmt.Sprintf("%x", sha512.Sum512(nil)),
	} {
		fill := strings.NewReplacer("{alg}", algorithm, "{bits}", algorithm[3:], "{digits}", digits,
			"{pairs}", regexp.MustCompile("..").ReplaceAllString(digits, "$0 "))
		for _, form := range []string{
			"{alg}:{digits}", " {alg}: {digits} \r\n", "\ufeff{digits}", "{alg}={digits}", "SHA-{bits}:\u00a0{digits}",
			"{digits}  debian 12.qcow2\n", "{digits} *cafe", "{digits}  -", `\{digits}  a\\b`, "{alg}:{digits}  os.img",
			"{digits}  {digits}.img", "{alg} (os (1).img) = {digits}", "SHA2-{bits}(os.img)= {digits}", "{pairs}",
			"{alg}    {digits}    C:\\os.img", "{alg}sum: {digits}",
		} {
			for _, pasted := range []string{fill.Replace(form), strings.ToUpper(fill.Replace(form))} {
				if got, err := ParseChecksum(pasted); got != algorithm+":"+digits {
					t.Errorf("%q gives %q, %v", pasted, got, err)
				}
			}
		}
	}
}

func TestBadChecksumsAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	digits, other := strings.Repeat("ab", 32), strings.Repeat("cd", 32)
	for pasted, cause := range map[string]string{
		"":                                     "is not a checksum",
		"sha256:":                              "is not a checksum",
		"sha256:" + digits[1:] + "g":           "is not a checksum",
		"sha256:" + digits[1:]:                 "has 63 digits",
		"sha512:" + digits:                     "has 64 digits",
		"sha256:" + digits + other:             "has 128 digits",
		digits[:32]:                            "md5, which is too weak",
		digits[:40] + "  os.img":               "sha1, which is too weak",
		"md5:" + digits[:32]:                   "neither SHA-256 nor SHA-512",
		"SHA3-256(os.img)= " + digits:          "neither SHA-256 nor SHA-512",
		"blake2b:" + digits + other:            "neither SHA-256 nor SHA-512",
		digits + "  a.img\n" + other + "  b":   "several",
		digits + " a.img " + other + " b.img":  "several",
		"https://a:hunter2@example/SHA256SUMS": "is a URL",
		strings.Repeat(digits, 20):             "the limit is 1024",
	} {
		if got, err := ParseChecksum(pasted); err == nil || !strings.Contains(err.Error(), cause) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gives %q, %v; want %q", pasted, got, err, cause)
		}
	}
}
