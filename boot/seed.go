package boot

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/boot/cloudinit"
)

func (h *handler) seed(c *gin.Context) {
	if !h.checkHost(c) {
		return
	}
	host, token := c.Param("host"), lifecycle.Secret(c.Param("token"))
	seed, err := h.Fleet.Seed(c.Request.Context(), host, token)
	if err != nil {
		refuseFor(c, err)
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
