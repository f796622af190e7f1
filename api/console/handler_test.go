package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Serve(response, request)
	return response
}

func TestEveryFileIsServedWithItsTypeAndThePolicy(t *testing.T) {
	paths := []string{Path}
	err := fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, Path+strings.TrimPrefix(name, "static/"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		response := get(path, "")
		header := response.Header()
		if response.Code != http.StatusOK || header.Get("Content-Type") == "" ||
			header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s: %d with %v", path, response.Code, header)
		}
		if code := get(path, header.Get("ETag")).Code; code != http.StatusNotModified {
			t.Errorf("%s: an unchanged file gave %d", path, code)
		}
	}
}

func TestNothingButItsFilesIsServed(t *testing.T) {
	for _, name := range []string{"missing.js", "js", "js/", "../handler.go", "js/../../doc.go"} {
		if code := get(Path+name, "").Code; code != http.StatusNotFound {
			t.Errorf("%s gave %d", name, code)
		}
	}
}
