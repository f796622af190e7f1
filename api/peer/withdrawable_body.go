package peer

import (
	"errors"
	"io"
	"sync"
)

// withdrawableBody is a request's body that either leaves or is withdrawn, never both. The transport may
// still read a body after it has reported the request as failed.
type withdrawableBody struct {
	sealed    io.Reader
	decided   sync.Once
	withdrawn bool
}

func (p *withdrawableBody) Read(into []byte) (int, error) {
	p.decided.Do(func() {})
	if p.withdrawn {
		return 0, errors.New("the envelope was withdrawn")
	}
	return p.sealed.Read(into)
}

// withdraw says whether it came before the first byte left.
func (p *withdrawableBody) withdraw() bool {
	p.decided.Do(func() { p.withdrawn = true })
	return p.withdrawn
}
