package cloudinit

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
)

// maxUnpacked bounds all parts of one MIME message together, after gzip.
const maxUnpacked = 4 * MaxUserData

var errBadMIME = errors.New("is not a complete MIME message; build it with `cloud-init devel make-mime`")

// isMIME follows cloud-init, which looks for the header in the first 4 KiB.
func isMIME(text string) bool {
	head := strings.ToLower(text[:min(len(text), 4096)])
	if !strings.Contains(head, "mime-version:") || sniff(text, "") != "" {
		return false
	}
	message, err := mail.ReadMessage(strings.NewReader(text))
	return err == nil && message.Header.Get("Content-Type") != ""
}

func (f *findings) readMIME(text string) error {
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		return errBadMIME
	}
	reader := mimeReader{findings: f, budget: maxUnpacked}
	return reader.entity(textproto.MIMEHeader(message.Header), message.Body, 0)
}

type mimeReader struct {
	findings *findings
	budget   int64
}

func (r *mimeReader) entity(header textproto.MIMEHeader, body io.Reader, depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	contentType, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if strings.HasPrefix(contentType, "multipart/") {
		return r.parts(multipart.NewReader(body, params["boundary"]), depth)
	}
	if strings.EqualFold(header.Get("Content-Transfer-Encoding"), "base64") {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	if isCompressed(contentType) {
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return errors.New("is marked as gzip but is not; correct its Content-Type")
		}
		body, contentType = unpacked, typePlain
	}
	if contentType == "" || contentType == "text/x-not-multipart" {
		contentType = typePlain
	}
	content, err := io.ReadAll(io.LimitReader(body, r.budget+1))
	if err != nil {
		return errBadMIME
	}
	if r.budget -= int64(len(content)); r.budget < 0 {
		return fmt.Errorf("unpacks to more than %d bytes; let the machine download large files instead", maxUnpacked)
	}
	return r.findings.read(string(content), contentType, depth)
}

func (r *mimeReader) parts(parts *multipart.Reader, depth int) error {
	for n := 1; ; n++ {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) && n > 1 {
			return nil
		}
		if err != nil {
			return errBadMIME
		}
		if err := r.entity(part.Header, part, depth+1); err != nil {
			return fmt.Errorf("part %d %w", n, err)
		}
	}
}

func isCompressed(contentType string) bool {
	subtype, ok := strings.CutPrefix(contentType, "application/")
	return ok && (strings.Contains(subtype, "gzip") || subtype == "x-gunzip" || strings.HasPrefix(subtype, "x-compress"))
}

// withPart returns a MIME message of the tenant's user data, unchanged, and one more part after it.
func withPart(userData, name, contentType, content string) string {
	// A hash makes a boundary that does not occur in the text, and that is the same on every node.
	boundary := fmt.Sprintf("reeve-%.16x", sha256.Sum256([]byte(userData)))
	var out bytes.Buffer
	fmt.Fprintf(&out, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n\n--%s\n", boundary, boundary)
	switch {
	case isMIME(userData):
		out.WriteString(userData)
	case strings.ContainsFunc(userData, func(r rune) bool { return r > '~' || r == '\r' }):
		// Python's mail parser would change these bytes.
		out.WriteString("Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n")
		for line := range slices.Chunk([]byte(userData), 57) {
			out.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
		}
	default:
		out.WriteString("Content-Type: text/plain\n\n" + userData)
	}
	fmt.Fprintf(&out, "\n--%s\nContent-Type: %s\nContent-Disposition: attachment; filename=%q\n\n%s\n--%s--\n",
		boundary, contentType, name, content, boundary)
	return out.String()
}
