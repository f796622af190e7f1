package boot

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func (h *handler) boot(c *gin.Context) {
	r := c.Request
	// Checked first, so that a request that cannot be answered does not count against the attempt's serve limit.
	if !h.checkHost(c) {
		return
	}
	mac, err := spec.ParseMAC(queryValue(r.URL.RawQuery, "mac"))
	if err != nil {
		refuse(c, http.StatusBadRequest, "the mac parameter "+err.Error())
		return
	}
	peek := r.Method == http.MethodHead
	request := lifecycle.BootRequest{Source: h.TrustedProxies.Source(r), Peek: peek, Machine: machineID(r.URL.RawQuery)}
	answer, err := h.Fleet.Boot(r.Context(), mac, request)
	switch {
	case err != nil:
		sendFleetError(c, err)
	case peek:
		send(c, http.StatusOK, "")
	case answer.Kind == lifecycle.RunScript && answer.Agent:
		send(c, http.StatusOK, agentScript(answer, h.base(r), h.AgentKernelArgs))
	case answer.Kind == lifecycle.RunScript:
		send(c, http.StatusOK, withURLs(answer, h.base(r)))
	case answer.Kind == lifecycle.RunOverride:
		send(c, http.StatusOK, string(answer.Script))
	case answer.Kind == lifecycle.AskAgain:
		send(c, http.StatusOK, waitScript(answer, h.base(r)))
	default:
		send(c, http.StatusOK, diskScript(answer))
	}
}

func machineID(query string) lifecycle.MachineID {
	// iPXE leaves a plus sign as it is, which is then no space.
	serial, _ := url.PathUnescape(rawQueryValue(query, "serial"))
	return lifecycle.MachineID{UUID: queryValue(query, "uuid"), Serial: serial}
}

// queryValue finds one parameter without the map that url.ParseQuery would allocate for every boot request.
func queryValue(query, key string) string {
	value, _ := url.QueryUnescape(rawQueryValue(query, key)) // a bad escape reads as no value
	return value
}

func rawQueryValue(query, key string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); name == key {
			return value
		}
	}
	return ""
}
