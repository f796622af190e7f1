package boot

import (
	"cmp"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/boot/netboot"
)

// stallTimeout ends a download that makes no progress. One that does may take any time.
const stallTimeout = time.Minute

func (h *handler) file(c *gin.Context) {
	if h.FilesDir == "" {
		refuse(c, http.StatusNotFound, "this Reeve serves no files; set boot_files_dir")
		return
	}
	file, err := openRegular(h.FilesDir, strings.TrimPrefix(c.Param("name"), "/"))
	if err != nil {
		refuseFile(c, err, "boot_files_dir holds no such readable file")
		return
	}
	sendFile(c, file, "application/octet-stream")
}

// ipxeBuild serves firmware that boots over HTTP.
func (h *handler) ipxeBuild(c *gin.Context) {
	file, err := netboot.Binaries(h.IPXEDir).Open(strings.TrimPrefix(c.Param("name"), "/"))
	if err != nil {
		refuseFile(c, err, "no such iPXE build; install the ipxe package, or set ipxe_dir")
		return
	}
	sendFile(c, file, "application/efi")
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

func sendFile(c *gin.Context, file *os.File, contentType string) {
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		refuse(c, http.StatusInternalServerError, "the file cannot be read")
		return
	}
	c.Header("Content-Type", contentType)
	http.ServeContent(progressWriter{c.Writer, http.NewResponseController(c.Writer)}, c.Request, "", info.ModTime(), file)
}

// progressWriter extends the write deadline at each write, so that only a stalled download times out.
type progressWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w progressWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallTimeout)) // fails only where deadlines are not supported
	return w.ResponseWriter.Write(p)
}
