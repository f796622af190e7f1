package ipmi

import (
	"time"

	"github.com/bougou/go-ipmi/pkg/types"
)

// suite is a cipher suite. Both that are used encrypt with AES-128.
type suite struct {
	id             int
	authentication types.AuthAlg
	integrity      types.IntegrityAlg
}

var (
	suite17 = suite{17, types.AuthAlg_HMAC_SHA256, types.IntegrityAlg_HMAC_SHA256_128}
	suite3  = suite{3, types.AuthAlg_HMAC_SHA1, types.IntegrityAlg_HMAC_SHA1_96}
)

// How long suite 3 is tried first. Some BMCs ignore a suite that they lack, which looks like lost datagrams, and a
// firmware update may bring one that they refused.
const (
	afterIgnoredSuite = 10 * time.Minute
	afterRefusedSuite = 24 * time.Hour
)

// suiteMemory spares a BMC that lacks suite 17 the question at every login.
type suiteMemory struct{ lacks17Until time.Time }

func (m *suiteMemory) order() []suite {
	if time.Now().Before(m.lacks17Until) {
		return []suite{suite3, suite17}
	}
	return []suite{suite17, suite3}
}

// fellBack notes that the BMC took a suite after it had not taken the other.
func (m *suiteMemory) fellBack(taken suite, other *failure) {
	switch {
	case taken == suite17:
		m.lacks17Until = time.Time{}
	case other.silent:
		m.lacks17Until = time.Now().Add(afterIgnoredSuite)
	default:
		m.lacks17Until = time.Now().Add(afterRefusedSuite)
	}
}
