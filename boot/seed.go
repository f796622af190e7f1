package boot

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/cloudinit"
)

const (
	// seedTimeout is how long a request waits out an outage. cloud-init asks 11 times, a second apart, so a
	// first boot outlasts about 100 s. It is less than the time that a stopping node gives its requests.
	seedTimeout       = 8 * time.Second
	seedRetryInterval = 500 * time.Millisecond
)

func (h *handler) seed(c *gin.Context) {
	if !h.checkHost(c) {
		return
	}
	host, token := c.Param("host"), spec.Secret(c.Param("token"))
	seed, err := h.awaitSeed(c.Request.Context(), host, token)
	switch {
	case isOutage(err):
		// Never 503, which cloud-init 24.4.1 and later retry for ever, so that sshd never starts.
		refuse(c, http.StatusGatewayTimeout, "Reeve cannot reach the seed now; try again")
		return
	case err != nil:
		sendFleetError(c, err)
		return
	}
	urls := urlsOf(h.base(c.Request), host, token)
	document, err := cloudinit.Seed{
		InstanceID:    seed.InstanceID,
		Hostname:      seed.Hostname,
		UserData:      string(seed.UserData),
		NetworkConfig: string(seed.NetworkConfig),
		PhoneHome:     seed.PhoneHome,
		PhoneHomeURL:  urls.signal(lifecycle.SignalPhoneHome),
		InstalledURL:  urls.signal(lifecycle.SignalInstalled),
		FailedURL:     urls.signal(lifecycle.SignalFailed),
	}.Document(c.Param("document"))
	switch {
	case errors.Is(err, cloudinit.ErrNoDocument):
		refuse(c, http.StatusNotFound, err.Error())
	case err != nil:
		refuse(c, http.StatusConflict, "the instance's userData "+err.Error())
	default:
		send(c, http.StatusOK, document)
	}
}

// awaitSeed retries for up to seedTimeout during overload, a shard's handover or a database outage.
func (h *handler) awaitSeed(ctx context.Context, host string, token spec.Secret) (lifecycle.Seed, error) {
	ctx, cancel := context.WithTimeout(ctx, seedTimeout)
	defer cancel()
	for {
		seed, err := h.Fleet.Seed(ctx, host, token)
		if !isOutage(err) {
			return seed, err
		}
		select {
		case <-ctx.Done():
			return seed, err
		case <-time.After(seedRetryInterval):
		}
	}
}
