package boot

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestFilesStayInTheirFolder(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "files")
	if err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "os"), 0o750),
		os.WriteFile(filepath.Join(dir, "os", "vmlinuz"), []byte("0123456789"), 0o600),
		os.WriteFile(filepath.Join(dir, "snponly.efi"), []byte("ipxe"), 0o600),
		os.WriteFile(filepath.Join(outside, "secret"), []byte("secret"), 0o600),
		os.Symlink("os/vmlinuz", filepath.Join(dir, "latest")),
		os.Symlink("../secret", filepath.Join(dir, "link")),
		os.Symlink(outside, filepath.Join(dir, "up")),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	options := Options{FilesDir: dir, IPXEDir: dir}

	want(t, ask(options, http.MethodGet, "/files/latest", ""), http.StatusOK, "0123456789")
	want(t, ask(options, http.MethodGet, "/files/os/vmlinuz", "", func(r *http.Request) {
		r.Header.Set("Range", "bytes=2-4")
	}),
		http.StatusPartialContent, "234")
	if reply := ask(options, http.MethodHead, "/ipxe/snponly.efi", ""); reply.Header().Get("Content-Length") != "4" ||
		reply.Header().Get("Content-Type") != "application/efi" {
		t.Errorf("what UEFI asks first got %d %v", reply.Code, reply.Header())
	}

	for _, path := range []string{"/files/../secret", "/files/%2e%2e/secret", "/files/os/..%2f..%2fsecret",
		"/files/" + outside + "/secret",
		"/files/link", "/files/up/secret", "/files/", "/files/os", "/files/pipe", "/files/a%00b", "/ipxe/latest",
		"/ipxe/../secret"} {
		if reply := ask(options, http.MethodGet, path, ""); reply.Code != http.StatusNotFound {
			t.Errorf("%s: %d %s", path, reply.Code, reply.Body)
		}
	}
	want(t, ask(Options{}, http.MethodGet, "/files/doc.go", ""), http.StatusNotFound,
		"this Reeve serves no files; set boot_files_dir\n")
}
