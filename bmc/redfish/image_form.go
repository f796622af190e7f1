package redfish

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/textproto"
	"strings"

	"example.com/reeve/actors/spec"
)

// form is a multipart body that ends with the image.
type form struct {
	fields    []formField
	fileField string
	cookie    string
}

type formField struct{ name, contentType, value string }

type pushParameters struct {
	Targets   []string
	ApplyTime string `json:"@Redfish.OperationApplyTime,omitempty"`
}

func standardForm(parameters pushParameters) *form {
	encoded, _ := json.Marshal(parameters) // Strings always can be.
	return &form{fields: []formField{{"UpdateParameters", "application/json", string(encoded)}}, fileField: "UpdateFile"}
}

// repositoryForm is what HttpPushUri takes on a BMC with a component repository, such as an iLO.
// It has the image flashed and not kept. The uploader there looks for the session in both places.
func repositoryForm(token string) *form {
	const parameters = `{"UpdateTarget":true,"UpdateRepository":false,"ETag":"reeve","Section":0}`
	f := &form{fields: []formField{{name: "parameters", value: parameters}}, fileField: "file"}
	if token != "" {
		f.fields, f.cookie = append([]formField{{name: "sessionKey", value: token}}, f.fields...), "sessionKey="+token
	}
	return f
}

// wrapIn keeps the length known, because many BMCs refuse a chunked body. The file keeps its
// name, by which some tell its format.
func (u *upload) wrapIn(f *form, name string) {
	if name = spec.Printable(name, maxQuoteBytes); strings.Trim(name, "./") == "" {
		name = "firmware.bin"
	}
	// Nothing fails in writing to a buffer.
	var frame bytes.Buffer
	writer := multipart.NewWriter(&frame)
	for _, field := range f.fields {
		header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + field.name + `"`}}
		if field.contentType != "" {
			header.Set("Content-Type", field.contentType)
		}
		part, _ := writer.CreatePart(header)
		_, _ = io.WriteString(part, field.value)
	}
	_, _ = writer.CreateFormFile(f.fileField, name)
	head := frame.Len()
	_ = writer.Close()

	u.Reader = io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), u.Reader, bytes.NewReader(frame.Bytes()[head:]))
	u.contentType = writer.FormDataContentType()
	if u.length >= 0 {
		u.length += int64(frame.Len())
	}
}
