package actors

// shortName is a copy of a host's name that needs no pointer. It is empty if the name does not fit.
type shortName struct {
	length uint8
	bytes  [31]byte
}

func shorten(name string) (short shortName) {
	if len(name) <= len(short.bytes) {
		short.length = uint8(copy(short.bytes[:], name))
	}
	return short
}

// nameAtHand copies the name out of the mailbox, which is quicker than to fetch it from wherever it lies.
func (b *mailbox) nameAtHand() string {
	if b.short.length == 0 {
		return b.name
	}
	return string(b.short.bytes[:b.short.length])
}
