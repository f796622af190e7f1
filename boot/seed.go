package boot

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/boot/cloudinit"
)

const (
	// seedTimeout is how long a request waits out an outage. cloud-init asks 11 times, a second apart, so a
	// first boot outlasts about 100 s. It is less than the time that a stopping node gives its requests.
	seedTimeout       = 8 * time.Second
	seedRetryInterval = 500 * time.Millisecond
	// seedRoomInterval is longer, because each try may bring a large seed from another node.
	seedRoomInterval = 2 * time.Second
)

func (h *handler) seed(c *gin.Context) {
	if !h.checkHost(c) {
		return
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), seedTimeout)
	defer cancel()
	switch err := h.serveSeed(ctx, c); {
	case isOutage(err):
		// Never 503, which cloud-init 24.4.1 and later retry for ever, so that sshd never starts.
		refuse(c, http.StatusGatewayTimeout, "Reeve cannot reach the seed now; try again")
	case err != nil:
		sendFleetError(c, err)
	}
}

// serveSeed retries until ctx ends during overload, a shard's handover or a database outage.
func (h *handler) serveSeed(ctx context.Context, c *gin.Context) error {
	attempt := attemptKey{host: c.Param("host"), token: tokenOf(c)}
	done, err := h.seeds.pacer.admit(ctx, attempt)
	if err != nil {
		return err
	}
	// Only a reply is charged, so a guessed token leaves nothing behind.
	var cost time.Duration
	defer func() { done(cost) }()
	for {
		if err = h.sendDocument(ctx, c, attempt); err == nil {
			cost = seedCost(max(c.Writer.Size(), 0))
		}
		if !isOutage(err) {
			return err
		}
		interval := seedRetryInterval
		if errors.Is(err, errNoRoomForSeed) {
			interval = seedRoomInterval
		}
		if sleep(ctx, interval) != nil {
			return err
		}
	}
}

// sendDocument has sent nothing if it fails.
func (h *handler) sendDocument(ctx context.Context, c *gin.Context, attempt attemptKey) error {
	stored, err := h.Fleet.Seed(ctx, attempt.host, attempt.token)
	if err != nil {
		return err
	}
	urls := urlsOf(h.base(c.Request), attempt.host, attempt.token)
	phoneHomeURL := urls.signal(lifecycle.SignalPhoneHome)
	seed := cloudinit.Seed{
		UserData: string(stored.UserData), NetworkConfig: string(stored.NetworkConfig), PhoneHome: stored.PhoneHome,
	}
	switch name := c.Param("document"); name {
	case cloudinit.MetaData:
		text, err := cloudinit.Attempt{
			InstanceID:   stored.InstanceID,
			Hostname:     stored.Hostname,
			PhoneHomeURL: phoneHomeURL,
			InstalledURL: urls.signal(lifecycle.SignalInstalled),
			FailedURL:    urls.signal(lifecycle.SignalFailed),
			ProgressURL:  urls.progress(),
			SSHKeys:      textsOf(stored.SSHKeys),
		}.MetaData()
		if err != nil {
			return err
		}
		sendPieces(c, text)
	case cloudinit.NetworkConfig:
		sendPieces(c, seed.ServedNetworkConfig())
	case cloudinit.UserData, cloudinit.VendorData:
		if name == cloudinit.VendorData && !seed.PhoneHome {
			sendPieces(c)
			return nil
		}
		prepared, release, err := h.seeds.prepared(ctx, stored.Tenant, seed, name)
		if err != nil {
			return err
		}
		defer release()
		if name == cloudinit.UserData {
			sendPieces(c, prepared.UserData(phoneHomeURL)...)
		} else if pieces, err := prepared.VendorData(phoneHomeURL); err != nil {
			refuse(c, http.StatusConflict, "the instance's userData "+err.Error())
		} else {
			sendPieces(c, pieces...)
		}
	default:
		refuse(c, http.StatusNotFound, cloudinit.ErrNoDocument.Error())
	}
	return nil
}

func textsOf[Text ~string](values []Text) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return texts
}
