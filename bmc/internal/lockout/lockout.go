// Package lockout has the limits by which every driver keeps a BMC from locking an account, and the words for them.
package lockout

import (
	"fmt"
	"time"
)

const (
	// MaxRefusals bounds the refusals of all passwords together, below the usual five at which a BMC locks.
	MaxRefusals = 4
	// Pause outlasts common lockouts, and the time after which BMCs forget a refusal.
	Pause = 15 * time.Minute
	// MaxPause bounds [PauseAfter].
	MaxPause = 4 * time.Hour
)

// PauseAfter doubles the pause for each refusal of a password after the one that first paused it.
func PauseAfter(furtherRefusals int) time.Duration {
	return min(Pause<<min(max(furtherRefusals, 0), 8), MaxPause)
}

// NextTry follows the message of a refusal that has paused a password.
func NextTry(at time.Time) string {
	return "; to keep the account from being locked, the next try is at " + timeOfDay(at) +
		", or as soon as the credentials change"
}

// TooManyRefusals is the message for a login that is not tried because [MaxRefusals] has been reached.
func TooManyRefusals(count int, last time.Time) string {
	return fmt.Sprintf("the BMC has refused %d logins in a row, and one more could lock the account; "+
		"these credentials will be tried at %s", count, timeOfDay(last.Add(Pause)))
}

func timeOfDay(t time.Time) string { return t.UTC().Format("15:04 UTC") }
