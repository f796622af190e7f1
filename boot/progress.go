package boot

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
)

func (h *handler) progress(c *gin.Context) {
	query := c.Request.URL.RawQuery
	phase := queryValue(query, "phase")
	percent, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(queryValue(query, "percent")), "0"), 64)
	switch inRange := percent >= 0 && percent <= 100; {
	case err != nil || !inRange:
		refuse(c, http.StatusBadRequest, "percent must be a number from 0 to 100")
		return
	case len(phase) > lifecycle.MaxPhaseBytes:
		refuse(c, http.StatusBadRequest, "phase may have at most "+strconv.Itoa(lifecycle.MaxPhaseBytes)+" bytes")
		return
	}
	progress := lifecycle.ScriptProgress{Token: tokenOf(c), Phase: phase, Percent: int(percent)}
	if err := h.Fleet.Progress(c.Request.Context(), c.Param("host"), progress); err != nil {
		sendFleetError(c, err)
		return
	}
	// iPXE appends whatever a script has fetched and not freed to the initrd.
	send(c, http.StatusOK, "")
}
