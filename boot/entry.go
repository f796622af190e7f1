package boot

import (
	_ "embed"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
)

const (
	// entryTimeout bounds each of the entry script's requests.
	entryTimeout = 10 * time.Second
	// entryPause follows a request that got no answer.
	entryPause = 10 * time.Second
	// entryTries puts the last try at least EntryRetryTime after the first, which the rules rely on.
	entryTries = int(lifecycle.EntryRetryTime/entryPause) + 1
	// maxDelayFactor is a power of two: the script stops doubling when it hits this multiple exactly.
	maxDelayFactor = 8
)

// entryScript is the loop in which iPXE asks Reeve what to boot. When a request ends, it reads two variables:
// ${failed-url} is set if a tenant's script ran, and ${reeve-next} if Reeve's wait or disk script did.
// If neither is set, the request got no answer.
//
//go:embed entry.ipxe
var entryScript string

func (h *handler) entry() gin.HandlerFunc {
	delay := wholeSeconds(h.RetryDelay)
	script := strings.NewReplacer(
		"@DELAY@", strconv.Itoa(delay),
		"@MAXDELAY@", strconv.Itoa(delay*maxDelayFactor),
		"@TIMEOUT@", strconv.FormatInt(entryTimeout.Milliseconds(), 10),
		"@PAUSE@", strconv.Itoa(wholeSeconds(entryPause)),
		"@TRIES@", strconv.Itoa(entryTries),
	).Replace(entryScript)
	return func(c *gin.Context) {
		if h.checkHost(c) {
			send(c, http.StatusOK, strings.Replace(script, "@BASE@", h.base(c.Request), 1))
		}
	}
}

// wholeSeconds rounds up, because iPXE sleeps no less than a second.
func wholeSeconds(d time.Duration) int { return max(1, int((d+time.Second-1)/time.Second)) }
