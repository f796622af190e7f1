package boot

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/proxies"
)

const (
	entryPath      = "/boot.ipxe"
	filesPath      = "/files/"
	agentFilesPath = "/agent/"
	attemptsPath   = "/api/v0/attempts/"
	// attemptRoute names the host, so that any node finds the token's owner without a table of tokens.
	attemptRoute = attemptsPath + ":host/:token/"
	agentFolder  = "agent/"
	progressName = "progress"
	seedFolder   = "cloud-init/"
)

// maxHostHeader is the longest DNS name, and a port.
const maxHostHeader = 253 + len(":65535")

// attemptURLs is the common start of one attempt's URLs.
type attemptURLs string

// urlsOf needs no escaping: a host's name and a token hold only characters that are safe in a path.
func urlsOf(base, host string, token spec.Secret) attemptURLs {
	return attemptURLs(base + attemptsPath + host + "/" + string(token) + "/")
}

func (u attemptURLs) signal(kind lifecycle.SignalKind) string { return string(u) + string(kind) }

func (u attemptURLs) seed() string { return string(u) + seedFolder }

func (u attemptURLs) progress() string { return string(u) + progressName }

func (u attemptURLs) agent() string { return string(u) + agentFolder }

// checkHost refuses a Host header that is unsafe to put in a script. With BootURL set, the header is not used.
func (h *handler) checkHost(c *gin.Context) bool {
	if h.BootURL != "" || isHostAndPort(c.Request.Host) {
		return true
	}
	refuse(c, http.StatusBadRequest, "the Host header is not a name or an address; send one, or set boot_url")
	return false
}

// base is the start of every URL given to this machine. Call checkHost first.
func (h *handler) base(r *http.Request) string {
	// This much is inlined, so that a short result needs no allocation.
	scheme, rest := h.baseParts(r)
	return scheme + rest
}

func (h *handler) baseParts(r *http.Request) (scheme, rest string) {
	if h.BootURL != "" {
		return "", h.BootURL
	}
	proto := r.Header["X-Forwarded-Proto"]
	if len(proto) > 0 && proto[0] == "https" && h.TrustedProxies.Contains(proxies.ParseAddress(r.RemoteAddr)) {
		return "https://", r.Host
	}
	return "http://", r.Host
}

func isHostAndPort(host string) bool {
	for _, b := range []byte(host) {
		if !isAlphanumeric(b) && b != '.' && b != ':' && b != '-' && b != '_' && b != '[' && b != ']' {
			return false
		}
	}
	return host != "" && len(host) <= maxHostHeader
}

func isAlphanumeric(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}

// tokenOf gives the token in the path of an attemptRoute.
func tokenOf(c *gin.Context) spec.Secret { return spec.Secret(c.Param("token")) }
