package cloudinit

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"strings"
)

var errBadMIME = errors.New("is not a complete MIME message; build it with `cloud-init devel make-mime`")

// maxHeaderSearched is how far isMIME looks for the Content-Type.
const maxHeaderSearched = 16 << 10

// isMIME follows cloud-init, which looks for the header in the first 4 KiB.
func isMIME(text string) bool {
	start := strings.ToLower(text[:min(len(text), 4096)])
	if !strings.Contains(start, "mime-version:") || sniff(text, "") != "" {
		return false
	}
	if len(text) > maxHeaderSearched {
		text = text[:strings.LastIndexByte(text[:maxHeaderSearched], '\n')+1]
	}
	message, err := mail.ReadMessage(strings.NewReader(text))
	return err == nil && message.Header.Get("Content-Type") != ""
}

func (f *findings) readMIME(text string, b *budget) error {
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		return errBadMIME
	}
	reader := mimeReader{findings: f, budget: b}
	return reader.entity(textproto.MIMEHeader(message.Header), message.Body, 0)
}

type mimeReader struct {
	findings *findings
	budget   *budget
	// unpacker is shared by the parts, because a new one allocates 40 KiB.
	unpacker gzip.Reader
}

func (r *mimeReader) entity(header textproto.MIMEHeader, body io.Reader, depth int) error {
	if depth > maxNesting {
		return errPartsTooDeep
	}
	contentType, params, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if strings.HasPrefix(contentType, "multipart/") {
		return r.parts(multipart.NewReader(body, params["boundary"]), depth)
	}
	if strings.EqualFold(header.Get("Content-Transfer-Encoding"), "base64") {
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	if isCompressed(contentType) {
		if r.unpacker.Reset(body) != nil {
			return errors.New("is marked as gzip but is not; correct its Content-Type")
		}
		body, contentType = &r.unpacker, typePlain
	}
	if contentType == "" || contentType == "text/x-not-multipart" {
		contentType = typePlain
	}
	content, err := io.ReadAll(r.budget.unpacked.limit(body))
	if err != nil {
		return errBadMIME
	}
	if err := r.budget.unpacked.spend(len(content)); err != nil {
		return err
	}
	return r.findings.read(string(content), contentType, depth, r.budget)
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
		if err = r.budget.parts.spend(1); err == nil {
			err = r.entity(part.Header, part, depth+1)
		}
		if err != nil {
			return fmt.Errorf("part %d %w", n, err)
		}
	}
}

func isCompressed(contentType string) bool {
	subtype, ok := strings.CutPrefix(contentType, "application/")
	return ok && (strings.Contains(subtype, "gzip") || subtype == "x-gunzip" || strings.HasPrefix(subtype, "x-compress"))
}
