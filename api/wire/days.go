package wire

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseDays reads a duration that may start with whole days, such as 90m, 30d or 1d12h.
func ParseDays(text string) (time.Duration, error) {
	if before, after, found := strings.Cut(text, "d"); found {
		if days, err := strconv.ParseUint(before, 10, 16); err == nil {
			text = fmt.Sprintf("%dh%s", days*24, after)
		}
	}
	return time.ParseDuration(text)
}
