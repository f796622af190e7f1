package boot

import (
	"errors"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
)

// Header values are shared by all replies, to spare each one an allocation.
var (
	plainText = []string{"text/plain; charset=utf-8"}
	noStore   = []string{"no-store"}
)

// sendHeader forbids caching, because a machine could run a cached script without Reeve counting the serve.
func sendHeader(c *gin.Context, status int) {
	header := c.Writer.Header()
	header["Content-Type"], header["Cache-Control"] = plainText, noStore
	c.Writer.WriteHeader(status)
}

func send(c *gin.Context, status int, text string) {
	sendHeader(c, status)
	_, _ = c.Writer.WriteString(text) // a machine that hung up will ask again
}

// sendPieces announces the length, by which any client can tell that a reply was cut off.
func sendPieces(c *gin.Context, pieces ...string) {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	c.Header("Content-Length", strconv.Itoa(length))
	sendHeader(c, http.StatusOK)
	for _, piece := range pieces {
		_, _ = c.Writer.WriteString(piece) // a machine that hung up will ask again
	}
}

func sendJSON[Body protocol.Job | protocol.Verdict](c *gin.Context, body Body) {
	c.Writer.Header()["Cache-Control"] = noStore
	c.JSON(http.StatusOK, body)
}

func refuse(c *gin.Context, status int, why string) { send(c, status, why+"\n") }

// sendFleetError answers with the fleet's error.
func sendFleetError(c *gin.Context, err error) {
	switch refusal, refused := errors.AsType[*spec.RequestError](err); {
	case !refused:
		// With Retry-After, iPXE would repeat the request by itself, without end.
		refuse(c, http.StatusServiceUnavailable, "Reeve cannot answer now; try again")
	case isStale(err):
		// The same for a host that does not exist, so that names cannot be probed.
		refuse(c, http.StatusForbidden, "this URL does not belong to the host's current attempt")
	default:
		refuse(c, http.StatusConflict, refusal.Message)
	}
}

// isOutage is true if the request got no answer from the host's actor, as opposed to being refused by it.
func isOutage(err error) bool {
	_, refused := errors.AsType[*spec.RequestError](err)
	return err != nil && !refused
}

func isStale(err error) bool {
	refusal, refused := errors.AsType[*spec.RequestError](err)
	return refused && (refusal.Code == spec.CodeStaleToken || refusal.Code == spec.CodeNotFound)
}
