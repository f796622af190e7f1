package cloudinit

import (
	"fmt"
	"io"
)

// Limits on the work that a seed may cause. Those on user data hold for all its parts and layers together.
const (
	// maxUnpacked bounds the text that comes out of gzip, MIME parts and archive items.
	maxUnpacked = 4 * MaxUserData
	// maxParts bounds MIME parts and archive items, and maxNesting how deep they lie inside one another.
	maxParts   = 1000
	maxNesting = 8

	maxValues        = 30_000
	maxNetworkValues = 15_000
	// maxGuessedValues bounds the YAML that is parsed only to see whether it is cloud-config without its first line.
	maxGuessedValues = 10_000
	maxDepth         = 100
	// maxDirectives bounds the bytes of a document's directives, since %TAG is copied into each value that uses it.
	maxDirectives = 256

	// maxRewritten and maxNetworkRewritten bound the YAML that Reeve writes back.
	maxRewritten        = 1 << 20
	maxNetworkRewritten = 320 << 10
	// MaxServed follows from those two: base64 adds a third to the user data, and quoting can double the network config.
	MaxServed = 2 << 20
)

// Limits on a small seed, which takes about a millisecond to prepare.
const (
	// MaxSmallSeed bounds its user data and network config together.
	MaxSmallSeed = 16 << 10
	// MaxSmallServed is to a small seed what MaxServed is to any.
	MaxSmallServed = 80 << 10

	smallUnpacked  = 48 << 10
	smallParts     = 16
	smallValues    = 1000
	smallRewritten = 32 << 10
)

// limitError is a refusal of what may be valid, but costs too much.
type limitError string

func (e limitError) Error() string { return string(e) }

func pastLimit(format string, limit int) error { return limitError(fmt.Sprintf(format, limit)) }

const (
	tooManyValues = "has more than the limit of %d YAML keys, values and comments; " +
		"put long lists and manifests in a block of text, or let the machine download them"
	tooLargeRewritten = "could exceed the limit of %d bytes when it is written back as indented YAML; nest it less deeply"
)

var (
	errPartsTooDeep = pastLimit("nests parts more than %d deep; flatten it", maxNesting)
	errYAMLTooDeep  = pastLimit("is YAML nested more than the limit of %d deep; check its brackets", maxDepth)
	errDirectives   = pastLimit("has more than the limit of %d bytes of YAML directives; remove the %%TAG lines",
		maxDirectives)
	errUnpacked = pastLimit("unpacks to more than %d bytes; let the machine download large files instead", maxUnpacked)
	errParts    = pastLimit("brings the MIME parts and archive items past the limit of %d; join some of them", maxParts)

	errValues           = pastLimit(tooManyValues, maxValues)
	errGuessedValues    = pastLimit(tooManyValues, maxGuessedValues)
	errNetworkValues    = pastLimit(tooManyValues, maxNetworkValues)
	errRewritten        = pastLimit(tooLargeRewritten, maxRewritten)
	errNetworkRewritten = pastLimit(tooLargeRewritten, maxNetworkRewritten)
)

// allowance is what is left of one limit.
type allowance struct {
	left     int
	refusal  error
	exceeded bool
}

func (a *allowance) spend(amount int) error {
	if amount > a.left {
		a.exceeded = true
		return a.refusal
	}
	a.left -= amount
	return nil
}

// limit stops a reader one byte past what is left, so that spend can tell.
func (a *allowance) limit(r io.Reader) io.Reader { return io.LimitReader(r, int64(a.left)+1) }

// budget is charged for each step of reading and writing one seed, before the step is taken.
type budget struct {
	unpacked, parts                      allowance
	values, guessedValues, networkValues allowance
	rewritten, networkRewritten          allowance

	// lastGuess saves a parse: decoding and analysis ask about the same text.
	lastGuess struct {
		text          string
		isCloudConfig bool
	}
}

func fullBudget() *budget {
	return &budget{
		unpacked:         allowance{left: maxUnpacked, refusal: errUnpacked},
		parts:            allowance{left: maxParts, refusal: errParts},
		values:           allowance{left: maxValues, refusal: errValues},
		guessedValues:    allowance{left: maxGuessedValues, refusal: errGuessedValues},
		networkValues:    allowance{left: maxNetworkValues, refusal: errNetworkValues},
		rewritten:        allowance{left: maxRewritten, refusal: errRewritten},
		networkRewritten: allowance{left: maxNetworkRewritten, refusal: errNetworkRewritten},
	}
}

func smallBudget() *budget {
	b := fullBudget()
	b.unpacked.left = smallUnpacked
	b.parts.left = smallParts
	b.values.left = smallValues
	b.guessedValues.left = smallValues
	b.networkValues.left = smallValues / 2
	b.rewritten.left = smallRewritten
	b.networkRewritten.left = smallRewritten / 4
	return b
}

func (b *budget) exceeded() bool {
	return b.unpacked.exceeded || b.parts.exceeded || b.values.exceeded || b.guessedValues.exceeded ||
		b.networkValues.exceeded || b.rewritten.exceeded || b.networkRewritten.exceeded
}
