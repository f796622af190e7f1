package cloudinit

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// cloud-init passes over what it does not recognise, and still phones home. These rules find
// user data that was meant for it. Any other text may be for another program, and is let through.

// headLength is as far as the regular expressions look. They take some 50 ns for a byte.
const headLength = 256

var (
	multipartHeader = regexp.MustCompile(`(?i)^content-type:\s*multipart/`)
	// pastedWrapper matches the marks that come along from a page or a terminal.
	pastedWrapper = regexp.MustCompile(`^(?:\x60{3}\w*\s|<<-?\w+\s|["']|data:[^,\s]*,)`)
	// JSON carries no raw bytes: gzip's second byte arrives as U+FFFD, or as Latin-1.
	mangledGzip = regexp.MustCompile(`^\x1f[\x{fffd}\x{8b}]\x08`)

	// ownKeys are cloud-config's alone. Other programs' files may have commonKeys too.
	ownKeys = []string{"runcmd", "bootcmd", "write_files", "ssh_authorized_keys", "ssh_pwauth", "chpasswd",
		"package_update", "package_upgrade", "phone_home", "manage_etc_hosts", "disable_root", "final_message",
		"yum_repos", "ca_certs"}
	commonKeys = []string{
		"users", "groups", "packages", "password", "hostname", "fqdn", "timezone", "locale", "apt", "ntp", "mounts",
	}

	// handledTypes are the types of parts that cloud-init acts on by itself.
	handledTypes = []string{typeCloudConfig, typeArchive, typePatch, typeJinja, typeInclude, typeIncludeOnce, typeScript,
		typeBoothook, typePartHandler, typeScript + "-per-boot", typeScript + "-per-instance", typeScript + "-per-once"}
)

// whyIgnored judges text whose first line names no format.
func whyIgnored(text string, b *budget) error {
	switch {
	case mangledGzip.MatchString(text):
		return errors.New("is gzip, whose bytes JSON cannot carry; encode it as base64, or send the plain text")
	case isUTF16(text):
		return errors.New("is UTF-16, which cloud-init would ignore; save it as UTF-8")
	case multipartHeader.MatchString(head(text)):
		return errors.New("is a MIME message that cloud-init would ignore; add the header `MIME-Version: 1.0`")
	case hasTopLevelAutoinstall(text) || isCloudConfig(text, b):
		return errors.New("is cloud-config that cloud-init would ignore; make exactly `#cloud-config` the first line")
	}
	return nil
}

// isUTF16 looks for a known first line between zero bytes. The byte order mark may have become replacement characters.
func isUTF16(text string) bool {
	start := text[:min(len(text), 128)]
	narrow := strings.TrimLeft(strings.ReplaceAll(start, "\x00", ""), "\ufffdÿþ")
	return strings.Count(start, "\x00") > len(start)/3 && namesFormat(narrow)
}

func head(text string) string {
	text = strings.TrimSpace(text)
	return text[:min(len(text), headLength)]
}

func hasTopLevelAutoinstall(text string) bool {
	return strings.HasPrefix(text, "autoinstall:") || strings.Contains(text, "\nautoinstall:")
}

// isCloudConfigLine accepts `#cloud-config` and its usual misspellings.
func isCloudConfigLine(line string) bool {
	line = strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(line), "#"))
	return len(line) >= len("cloudconfig") && slices.ContainsFunc(
		[]string{"cloud-config", "cloud_config", "cloud config", "cloudconfig"},
		func(spelling string) bool { return strings.EqualFold(line, spelling) })
}

func isCloudConfig(text string, b *budget) bool {
	if first, _, _ := strings.Cut(strings.TrimSpace(text), "\n"); isCloudConfigLine(first) {
		return true
	}
	if text != b.lastGuess.text {
		b.lastGuess.text, b.lastGuess.isCloudConfig = text, readsAsCloudConfig(text, &b.guessedValues)
	}
	return b.lastGuess.isCloudConfig
}

// readsAsCloudConfig takes text that is too costly to parse for another program's.
func readsAsCloudConfig(text string, values *allowance) bool {
	if len(text) > MaxUserData {
		return false
	}
	root, _ := parseMapping(text, values)
	if root == nil || len(root.Content) == 0 {
		return false
	}
	allCommon := true
	for pair := range slices.Chunk(root.Content, 2) {
		if slices.Contains(ownKeys, pair[0].Value) {
			return true
		}
		allCommon = allCommon && slices.Contains(commonKeys, pair[0].Value)
	}
	// A header further down may start a cloud-config that is the value of another program's key.
	linesLeft := root.Content[0].Line
	for line := range strings.Lines(text) {
		if linesLeft--; linesLeft < 0 {
			break
		}
		if isCloudConfigLine(line) {
			return true
		}
	}
	return allCommon
}

// whyPartIgnored judges the whole user data, or one part of it, by the type that cloud-init gives it.
func (f *findings) whyPartIgnored(text, contentType string, b *budget) error {
	format := sniff(text, "")
	oneLine := !strings.ContainsAny(strings.TrimSpace(text), "\r\n")
	switch {
	case format != "" && oneLine &&
		(strings.Contains(text, `\n`) || format == typeCloudConfig && strings.Contains(text, ": ")):
		return errors.New(
			"is all on one line, so cloud-init would take it for a comment; send real line breaks, escaped only once in JSON")
	case format != "" && !slices.Contains(handledTypes, contentType) && !f.partHandler:
		return errors.New(
			"has a part whose type cloud-init would ignore; use text/cloud-config, text/x-shellscript or text/plain")
	case format != "" || contentType != typePlain && contentType != typeScript:
		return nil
	}
	mark := pastedWrapper.FindString(head(text))
	if inside := strings.TrimSpace(text)[len(mark):]; mark != "" && (namesFormat(inside) || encodesFormat(inside, b)) {
		return errors.New(
			"is wrapped in quotes, a code fence, a heredoc marker or a data URL, so cloud-init would ignore it; remove that")
	}
	if encodesFormat(text, b) {
		if b.unpacked.exceeded {
			return errUnpacked
		}
		return errors.New(
			"has a part in base64 that cloud-init would not decode; mark it `Content-Transfer-Encoding: base64`, or decode it")
	}
	return whyIgnored(text, b)
}

func namesFormat(text string) bool {
	return sniff(text, "") != "" || multipartHeader.MatchString(head(text))
}

func encodesFormat(text string, b *budget) bool {
	inner, err := decodeLayer(text, b)
	return err != nil || namesFormat(inner)
}
