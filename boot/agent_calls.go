package boot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
)

const (
	// smallAgentBody holds any heartbeat, and is what a caller may send before its token has been looked at.
	smallAgentBody = 4 << 10
	maxRunBytes    = 64
)

// versioned is the part of the agent's requests that every version of the protocol has.
type versioned struct {
	Version int `json:"version"`
}

func (h *handler) agentJob(c *gin.Context) {
	if !h.checkHost(c) {
		return
	}
	var hello protocol.Hello
	if !readAgentBody(h, c, &hello) || !checkAgentLimits(c, hello.Run, len(hello.Disks)) {
		return
	}
	message := helloMessage(hello)
	message.Token, message.Source = tokenOf(c), h.TrustedProxies.Source(c.Request)
	if answer, ok := h.askActor(c, message); ok {
		sendJSON(c, jobOf(answer.Task, urlsOf(h.base(c.Request), c.Param("host"), tokenOf(c)), time.Now()))
	}
}

func (h *handler) agentReport(c *gin.Context) {
	var report protocol.Report
	if !readAgentBody(h, c, &report) || !checkAgentLimits(c, report.Run, max(len(report.Disks), len(report.Erasures))) {
		return
	}
	message := reportMessage(report)
	message.Token = tokenOf(c)
	if answer, ok := h.askActor(c, message); ok {
		sendJSON(c, protocol.Verdict{Hold: answer.Hold})
	}
}

// readAgentBody has answered the request if it gives false.
func readAgentBody[Body protocol.Hello | protocol.Report](h *handler, c *gin.Context, body *Body) bool {
	r := c.Request
	if r.ContentLength < 0 || r.ContentLength > smallAgentBody {
		done, err := h.admitLargeBody(c)
		if err != nil {
			sendFleetError(c, err)
			return false
		}
		defer done()
	}
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	text, err := io.ReadAll(http.MaxBytesReader(c.Writer, r.Body, protocol.MaxBodyBytes))
	var head versioned
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge || !protocol.WithinLimits(text):
		refuse(c, http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the body may have %d bytes and %d values", protocol.MaxBodyBytes, protocol.MaxBodyValues))
	case err != nil:
		refuse(c, http.StatusRequestTimeout, "the body did not arrive; try again")
	case json.Unmarshal(text, &head) == nil && head.Version != protocol.Version:
		h.askActor(c, lifecycle.AgentHello{Token: tokenOf(c), OtherProtocol: true})
	case json.Unmarshal(text, body) != nil:
		refuse(c, http.StatusBadRequest, "the body is not the JSON of the agent's protocol")
	default:
		return true
	}
	return false
}

// admitLargeBody checks the token first, since anyone can reach this listener. It charges the attempt's share of the
// seed route, since a tenant has a token too. Unless it fails, call done once the body is read.
func (h *handler) admitLargeBody(c *gin.Context) (done func(), err error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), seedTimeout)
	defer cancel()
	charge, err := h.seeds.pacer.admit(ctx, attemptKey{host: c.Param("host"), token: tokenOf(c)})
	if err != nil {
		return nil, err
	}
	if _, err := h.Fleet.Seed(ctx, c.Param("host"), tokenOf(c)); err != nil {
		charge(0)
		return nil, err
	}
	return func() { charge(seedCost(protocol.MaxBodyBytes)) }, nil
}

func checkAgentLimits(c *gin.Context, run string, disks int) bool {
	switch {
	case run == "" || len(run) > maxRunBytes || !spec.IsPrintable(run):
		refuse(c, http.StatusBadRequest, fmt.Sprintf("run must be one line of at most %d bytes", maxRunBytes))
	case disks > protocol.MaxDisks:
		refuse(c, http.StatusBadRequest, fmt.Sprintf("a machine may have %d disks", protocol.MaxDisks))
	default:
		return true
	}
	return false
}

// askActor has answered the request if it gives false. The message is stored even if the machine hangs up.
func (h *handler) askActor(c *gin.Context, message lifecycle.Message) (lifecycle.AgentAnswer, bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.Request.Context()), signalTimeout)
	defer cancel()
	answer, err := h.Fleet.Agent(ctx, c.Param("host"), message)
	switch {
	case err != nil:
		sendFleetError(c, err)
	case answer.Stop != "" && answer.Restart:
		refuse(c, http.StatusConflict, answer.Stop)
	case answer.Stop != "":
		refuse(c, http.StatusForbidden, answer.Stop)
	default:
		return answer, true
	}
	return answer, false
}
