package boot

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/gin-gonic/gin"

	"example.com/reeve/boot/netboot"
)

func (h *handler) file(c *gin.Context) {
	if h.FilesDir == "" {
		refuse(c, http.StatusNotFound, "this Reeve serves no files; set boot_files_dir")
		return
	}
	h.sendFile(c, "application/octet-stream", "boot_files_dir holds no such readable file",
		func(name string) (*os.File, error) { return openRegular(h.FilesDir, name) })
}

func (h *handler) agentFile(c *gin.Context) {
	h.sendFile(c, "application/octet-stream", "agent_dir holds no such boot file; run: reeve agent build",
		h.AgentFiles.Open)
}

// ipxeBuild serves firmware that boots over HTTP.
func (h *handler) ipxeBuild(c *gin.Context) {
	h.sendFile(c, "application/efi", "no such iPXE build; install the ipxe package, or set ipxe_dir",
		netboot.Binaries(h.IPXEDir).Open)
}

// refuseFile answers 503 when Reeve is out of file descriptors, and otherwise 404 with the given message.
func refuseFile(c *gin.Context, err error, missing string) {
	if netboot.OutOfFiles(err) {
		refuse(c, http.StatusServiceUnavailable, "Reeve has too many files open; try again")
		return
	}
	refuse(c, http.StatusNotFound, missing)
}

// openRegular follows no path or link out of dir. It opens dir anew, so that the folder can be replaced.
func openRegular(dir, name string) (*os.File, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a named pipe would block.
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return root.Open(name)
}

func (h *handler) sendFile(c *gin.Context, contentType, missing string, open func(name string) (*os.File, error)) {
	// ${files-url} ends in a slash, and a script may add another.
	file, err := open(strings.TrimLeft(c.Param("name"), "/"))
	if err != nil {
		refuseFile(c, err, missing)
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		refuse(c, http.StatusInternalServerError, "the file cannot be read")
		return
	}
	download := h.downloads.begin(c.Writer, h.TrustedProxies.Source(c.Request))
	if download == nil {
		// With this header iPXE asks again by itself, and the script goes on without spending a serve.
		c.Header("Retry-After", "5")
		refuse(c, http.StatusServiceUnavailable,
			fmt.Sprintf("Reeve is sending its limit of %d files at once; try again", h.MaxDownloads))
		return
	}
	defer h.downloads.end(download)
	if h.KeepConnection != nil {
		defer h.KeepConnection(c.Request.Context())()
	}
	c.Header("Content-Type", contentType)
	http.ServeContent(download, c.Request, "", info.ModTime(), file)
}
