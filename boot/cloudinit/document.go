package cloudinit

// document is a text that may need an attempt's phone-home URL in one place. The rest is shared by all attempts.
type document struct {
	before string
	// call writes the place that has the URL. It is nil if there is none.
	call  func(url string) string
	after string
}

func (d document) pieces(url string) []string {
	if d.call == nil {
		return []string{d.before, d.after}
	}
	return []string{d.before, d.call(url), d.after}
}

func (d document) between(start, end string) document {
	return document{before: start + d.before, call: d.call, after: d.after + end}
}
