package boot

import (
	"net/http"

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
	macText, machine := parseBootQuery(r.URL.RawQuery)
	mac, err := spec.ParseMAC(macText)
	if err != nil {
		refuse(c, http.StatusBadRequest, "the mac parameter "+err.Error())
		return
	}
	peek := r.Method == http.MethodHead
	request := lifecycle.BootRequest{Source: h.TrustedProxies.Source(r), Peek: peek, Machine: machine}
	answer, err := h.Fleet.Boot(r.Context(), mac, request)
	switch {
	case err != nil:
		sendFleetError(c, err)
	case peek:
		send(c, http.StatusOK, "")
	case answer.Kind == lifecycle.RunScript && answer.Agent:
		agentScript(answer, h.base(r), h.AgentKernelArgs).send(c)
	case answer.Kind == lifecycle.RunScript:
		send(c, http.StatusOK, withURLs(answer, h.base(r)))
	case answer.Kind == lifecycle.RunOverride:
		send(c, http.StatusOK, string(answer.Script))
	case answer.Kind == lifecycle.AskAgain:
		waitScript(answer, h.base(r)).send(c)
	default:
		diskScript(answer).send(c)
	}
}
