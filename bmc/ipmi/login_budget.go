package ipmi

import (
	"math"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/lockout"
)

const (
	// maxUnanswered bounds the handshakes that get no answer while a password is in doubt. A BMC may count each that
	// does not finish, and the strictest lock an account at three.
	maxUnanswered = 2
	unlimited     = math.MaxInt
)

// loginBudget gives a password one try in each pause. A handshake proves a password wrong, so a second try would tell
// nothing, and the account's Redfish driver may be spending tries too.
type loginBudget struct {
	proven   credentials
	refusals []refusal
}

// refusal is what is known of credentials that have not logged in since the account's last login.
type refusal struct {
	credentials
	message           string
	count, unanswered int
	// inARow counts those that the BMC has not forgotten, as long as the account's last is recent.
	inARow int
	at     time.Time
	// inPair marks one of two passwords, which may have been tried just before it became the right one.
	inPair bool
}

func (r *refusal) pauses() bool { return r.count > 0 || r.unanswered >= maxUnanswered }

func (r *refusal) nextTry() time.Time {
	if !r.pauses() {
		return r.at
	}
	return r.at.Add(lockout.PauseAfter(r.count - 1))
}

func (r *refusal) failure() *failure {
	kind, message := driver.Credentials, r.message
	if r.count == 0 {
		kind, message = driver.Temporary, "the BMC stops answering a login once it is told the username"
	}
	return fail(kind, "%s", message+lockout.NextTry(r.nextTry()))
}

func (b *loginBudget) find(c credentials) *refusal {
	if at := slices.IndexFunc(b.refusals, func(r refusal) bool { return r.credentials == c }); at >= 0 {
		return &b.refusals[at]
	}
	return nil
}

func (b *loginBudget) hasPaused(c credentials) bool {
	r := b.find(c)
	return r != nil && r.pauses()
}

// allowance is the number of handshakes that may go unanswered in a try.
func (b *loginBudget) allowance(c credentials) int {
	switch {
	case b.find(c) != nil:
		return 1
	case b.proven == c:
		return unlimited
	default:
		return maxUnanswered
	}
}

func (b *loginBudget) likelierFirst(candidates []credentials) []credentials {
	if candidates[len(candidates)-1] == b.proven {
		slices.Reverse(candidates)
	}
	return candidates
}

// spent counts an account's refusals as the BMC does: until the user gets in, or has not been refused for a while.
func (b *loginBudget) spent(user string) (count int, last time.Time) {
	for _, r := range b.refusals {
		if r.user == user && r.inARow > count {
			count, last = r.inARow, r.at
		}
	}
	if time.Since(last) >= lockout.Pause {
		return 0, last
	}
	return count, last
}

// forbids says why credentials may not be tried now, if they may not.
func (b *loginBudget) forbids(c credentials, operatorAsks, inPair bool) *failure {
	if r := b.find(c); r != nil && time.Now().Before(r.nextTry()) && !operatorAsks && (inPair || !r.inPair) {
		return r.failure()
	}
	if count, last := b.spent(c.user); count >= lockout.MaxRefusals {
		return fail(driver.Credentials, "%s", lockout.TooManyRefusals(count, last))
	}
	return nil
}

// refused counts a refusal, and adds to its message what happens next.
func (b *loginBudget) refused(c credentials, f *failure, inPair bool) {
	r := b.charge(c, inPair)
	if b.proven == c {
		b.proven = credentials{}
	}
	r.message = f.Message
	r.count++
	f.Message = r.failure().Message
}

// unanswered counts handshakes whose outcome was lost, unless the password is known to be right.
func (b *loginBudget) unanswered(c credentials, handshakes int, inPair bool) {
	if b.proven != c {
		for range handshakes {
			b.charge(c, inPair).unanswered++
		}
	}
}

func (b *loginBudget) charge(c credentials, inPair bool) *refusal {
	spent, _ := b.spent(c.user)
	b.refusals = slices.DeleteFunc(b.refusals, func(r refusal) bool { return time.Since(r.at) > forgetAfter })
	for i := range b.refusals {
		if b.refusals[i].user == c.user {
			b.refusals[i].inARow = 0
		}
	}
	if b.find(c) == nil {
		b.refusals = append(b.refusals, refusal{credentials: c})
	}
	r := b.find(c)
	r.at, r.inARow, r.inPair = time.Now(), spent+1, inPair
	return r
}

func (b *loginBudget) accepted(c credentials) {
	b.proven = c
	b.refusals = slices.DeleteFunc(b.refusals, func(r refusal) bool { return r.user == c.user })
}
