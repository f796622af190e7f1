package spec

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Limits on what one request may ask of a host's hardware.
const (
	MaxRequirements     = 32
	MaxRequirementBytes = 200
)

// fact is a field of [Kind], by its JSON name. It has one of number and text.
type fact struct {
	name   string
	number func(*Kind) *int
	text   func(*Kind) string
}

var facts = []fact{
	{name: "cpus", number: func(k *Kind) *int { return k.CPUs }},
	{name: "cores", number: func(k *Kind) *int { return k.Cores }},
	{name: "cpuModel", text: func(k *Kind) string { return k.CPUModel }},
	{name: "arch", text: func(k *Kind) string { return k.Arch }},
	{name: "memoryGiB", number: func(k *Kind) *int { return k.MemoryGiB }},
	{name: "gpus", number: func(k *Kind) *int { return k.GPUs }},
	{name: "gpuModel", text: func(k *Kind) string { return k.GPUModel }},
	{name: "disks", number: func(k *Kind) *int { return k.Disks }},
	{name: "diskGiB", number: func(k *Kind) *int { return k.DiskGiB }},
	{name: "nics", number: func(k *Kind) *int { return k.NICs }},
}

type operator string

const (
	atLeast  operator = ">="
	atMost   operator = "<="
	above    operator = ">"
	below    operator = "<"
	equal    operator = "="
	unequal  operator = "!="
	contains operator = "~"

	// operatorSigns are the characters that operators are made of.
	operatorSigns = "<>=!~"
	allOperators  = "the operators are >=, <=, >, <, = (or ==) and != for numbers, and =, != and ~ (contains) for texts"
)

func (f *fact) operators() []operator {
	if f.number != nil {
		return []operator{atLeast, atMost, above, below, equal, unequal}
	}
	return []operator{equal, unequal, contains}
}

// archSpellings gives Debian's names, which facts have, for those of the kernel.
var archSpellings = map[string]string{"x86_64": "amd64", "x86-64": "amd64", "aarch64": "arm64"}

// Requirement is one thing that is asked of a host's hardware, such as gpus>=8.
type Requirement struct {
	fact     *fact
	operator operator
	number   int
	text     string
}

// Requirements must all be met.
type Requirements []Requirement

// ParseRequirements reads one requirement from each text, and drops those that are repeated.
func ParseRequirements(field string, texts []string) (Requirements, *RequestError) {
	if len(texts) > MaxRequirements {
		return nil, Invalid(field, fmt.Sprintf("has %d entries, and the limit is %d", len(texts), MaxRequirements))
	}
	var all Requirements
	for _, text := range texts {
		requirement, refusal := parseRequirement(field, text)
		if refusal != nil {
			return nil, refusal
		}
		if !slices.Contains(all, requirement) {
			all = append(all, requirement)
		}
	}
	return all, nil
}

// requirementParts matches every line of text, as a fact, an operator and a value, of which any may be empty.
var requirementParts = regexp.MustCompile(`^ *([\w.-]*) *([^\w "'+.(-]*) *(.*?) *$`)

func parseRequirement(field, text string) (r Requirement, refusal *RequestError) {
	refuse := func(format string, args ...any) (Requirement, *RequestError) {
		return Requirement{}, Invalid(field, Quoted(text)+" "+fmt.Sprintf(format, args...))
	}
	if len(text) > MaxRequirementBytes || !IsPrintable(text) {
		return refuse("must be one line of at most %d bytes of printable text", MaxRequirementBytes)
	}
	parts := requirementParts.FindStringSubmatch(text)
	name, sign, value := parts[1], parts[2], parts[3]
	known := slices.IndexFunc(facts, func(f fact) bool { return strings.EqualFold(f.name, name) })
	if known < 0 {
		return refuse("does not begin with a fact; the facts are %s", strings.Join(FactNames(), ", "))
	}
	if r.fact, r.operator = &facts[known], operator(sign); sign == "==" {
		r.operator = equal
	}
	switch {
	case sign == "" && value == "":
		return refuse("needs an operator and a value, as in 'gpus>=8', which a shell needs in quotes; %s", allOperators)
	case !slices.Contains(r.fact.operators(), r.operator):
		return refuse("has no operator that %s takes; %s", r.fact.name, allOperators)
	}
	value, quoted := unquote(value)
	switch {
	case value == "":
		return refuse("needs a value after %s", sign)
	case !quoted && strings.ContainsAny(value, operatorSigns):
		return refuse("has more than one operator; give each requirement by itself, or put the value in quotes")
	case r.fact.number != nil:
		number, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return refuse("needs a whole number from 0 to %d, without a unit", math.MaxInt32)
		}
		r.number = int(number)
	case r.fact.name == "arch" && archSpellings[strings.ToLower(value)] != "":
		r.text = archSpellings[strings.ToLower(value)]
	default:
		r.text = value
	}
	return r, nil
}

func unquote(value string) (inner string, quoted bool) {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return strings.TrimSpace(value[1:last]), true
	}
	return value, false
}

// FactNames lists the facts that can be asked for.
func FactNames() []string {
	names := make([]string, len(facts))
	for i := range facts {
		names[i] = facts[i].name
	}
	return names
}

// Fact names the fact that is asked for.
func (r Requirement) Fact() string { return r.fact.name }

// String is the plainest spelling, which reads back as the same requirement.
func (r Requirement) String() string {
	value := r.text
	switch {
	case r.fact.number != nil:
		value = strconv.Itoa(r.number)
	case requirementParts.FindStringSubmatch("=" + value)[2] != "=" || strings.ContainsAny(value, operatorSigns+`"'`):
		value = `"` + value + `"`
	}
	return r.fact.name + string(r.operator) + value
}

// KnownOf says whether a kind has a value for the fact.
func (r Requirement) KnownOf(kind *Kind) bool {
	if r.fact.number != nil {
		return r.fact.number(kind) != nil
	}
	return r.fact.text(kind) != ""
}

// MetBy is false where the fact is not known, whatever the operator.
func (r Requirement) MetBy(kind *Kind) bool {
	if !r.KnownOf(kind) {
		return false
	}
	if r.fact.number == nil {
		has, wanted := foldText(r.fact.text(kind)), foldText(r.text)
		if r.operator == contains {
			return strings.Contains(has, wanted)
		}
		return (has == wanted) == (r.operator == equal)
	}
	switch has := *r.fact.number(kind); r.operator {
	case atLeast:
		return has >= r.number
	case atMost:
		return has <= r.number
	case above:
		return has > r.number
	case below:
		return has < r.number
	default:
		return (has == r.number) == (r.operator == equal)
	}
}

// foldText drops case, and the padding that firmware puts inside the names of models.
func foldText(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// MetBy is true of any kind if there are no requirements.
func (all Requirements) MetBy(kind *Kind) bool {
	return !slices.ContainsFunc(all, func(r Requirement) bool { return !r.MetBy(kind) })
}

// Strings is nil for no requirements.
func (all Requirements) Strings() (texts []string) {
	for _, r := range all {
		texts = append(texts, r.String())
	}
	return texts
}
