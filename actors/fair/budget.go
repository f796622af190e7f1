package fair

import "sync"

// Budget is a number of units that callers take and give back. A caller gets only a share of what the others have
// left, so that some is left however many are greedy. The caller with the empty name may take all.
type Budget struct {
	limit int
	share Share

	mutex    sync.Mutex
	used     int
	byCaller map[string]int
}

// Share is in eighths.
type Share int

// The shares in use.
const (
	Half         Share = 4
	SevenEighths Share = 7
)

func (s Share) of(units int) int { return units * int(s) / 8 }

// NewBudget makes a budget of which nothing is taken.
func NewBudget(limit int, share Share) *Budget {
	return &Budget{limit: limit, share: share, byCaller: map[string]int{}}
}

// Take refuses at once what does not fit.
func (b *Budget) Take(name string, units int) (release func(), ok bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if units > b.room(name) {
		return nil, false
	}
	return b.take(name, units), true
}

// Overdraw takes units that are already spent, whether they fit or not.
func (b *Budget) Overdraw(name string, units int) (release func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.take(name, units)
}

// Overdrawn says that a caller is halfway from its share to all that the others have left. The slack spares a caller
// that was within its share until another arrived.
func (b *Budget) Overdrawn(name string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if name == "" {
		return b.used > b.limit
	}
	own := b.byCaller[name]
	left := b.limit - (b.used - own)
	return own > 0 && own > (left+b.share.of(left))/2
}

// Used gives the units that are taken.
func (b *Budget) Used() int {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.used
}

func (b *Budget) room(name string) int {
	if name == "" {
		return b.limit - b.used
	}
	own := b.byCaller[name]
	return b.share.of(b.limit-(b.used-own)) - own
}

func (b *Budget) take(name string, units int) (release func()) {
	b.add(name, units)
	return sync.OnceFunc(func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.add(name, -units)
	})
}

func (b *Budget) add(name string, units int) {
	b.used += units
	if b.byCaller[name] += units; b.byCaller[name] == 0 {
		delete(b.byCaller, name)
	}
}
