package redfish

import (
	"bytes"
	"net/http"
	"regexp"

	"example.com/reeve/actors/driver"
)

// lastingCause is a reason for a refusal that no retry mends.
type lastingCause struct {
	signs *regexp.Regexp
	// unless matches the words of a BMC that expects the obstacle to pass; nil if there are none.
	unless       *regexp.Regexp
	kind         driver.BMCErrorKind
	what, advice string
	// ofImage marks words that mean something else in the answer to any other write.
	ofImage bool
}

const (
	imageNoun = `(image|package|firmware|file|bundle|component)`
	imageFlaw = `(invalid|not valid|corrupt|unsigned|not signed|incompatible|not compatible|` +
		`not applicable|unsupported|not supported)`
)

// lastingCauses match the names and the texts of a BMC's messages.
var lastingCauses = []lastingCause{
	{
		signs:  regexp.MustCompile(`(?i)licen[sc]e|\bLIC\d{3}\b|feature.on.demand`),
		unless: regexp.MustCompile(`(?i)not ?ready|temporar|initiali[sz]ing`),
		kind:   driver.Refused, what: "the BMC lacks a licence for the request",
		advice: "install the licence on the BMC",
	},
	{
		signs:  regexp.MustCompile(`(?i)lock(ed)?[ -]?down|(configuration|system) ?(is )?lock(ed)?\b`),
		unless: regexp.MustCompile(`(?i)temporar|in ?progress`),
		kind:   driver.Refused, what: "the BMC is locked against changes",
		advice: "switch off its lockdown mode",
	},
	{
		signs: regexp.MustCompile(`(?i)insufficient ?(privilege|permission)|privileges? (is |are )?required|` +
			`(not have|lacks?|missing|requires?) (\w+ ){0,4}(privilege|permission)`),
		kind: driver.Credentials, what: "the BMC's user lacks a privilege",
		advice: "give the user a role that allows this, such as Administrator",
	},
	{
		signs: regexp.MustCompile(
			`(?i)\bTPM ?(is )?(override|enabled|detected|present|installed)|TPMOverride|trusted platform module`),
		kind: driver.Refused, what: "the BMC will not update a host with an active TPM",
		advice: "suspend whatever seals keys to the TPM, and update with the vendor's tool", ofImage: true,
	},
	{
		signs: regexp.MustCompile(`(?i)job.{0,40}already (present|exists|scheduled|created)|already committed|` +
			`job ?queue (is )?full|` +
			`(delete|clear|remove|cancel)\w* (\w+ ){0,3}jobs?\b|jobs? (\w+ ){0,3}be (deleted|cleared|removed)`),
		unless: regexp.MustCompile(`(?i)in ?progress|(is|are|currently) running`),
		kind:   driver.Refused, what: "an earlier job is in the way",
		advice: "let that job run, or delete it from the BMC's job queue",
	},
	{
		signs: regexp.MustCompile(`(?i)downgrade.{0,30}(not |prohibit|denied|prevent|block|polic)|` +
			`(not|cannot|unable to) downgrade|` +
			`NoDowngrade|anti-?rollback|version.{0,80}already exists`),
		kind: driver.Refused, what: "the BMC will not take this version",
		advice: "use another version, or change what the BMC holds and allows", ofImage: true,
	},
	{
		signs: regexp.MustCompile(`(?i)` + imageFlaw + `\w* ?(\w+ )?` + imageNoun + `|` +
			imageNoun + ` ?('[^']*' )?(is |was )?` + imageFlaw + `|` +
			`signature.{0,30}(invalid|not valid|fail|missing|mismatch)|` +
			`(invalid|bad|missing|no valid|unable to (verify|validate)).{0,30}signature|` +
			`Bad ?Image|InvalidUpload|VerificationFailed|MissingOrMalformedPart|PayloadTooLarge|` +
			imageNoun + ` (verification|validation|authentication) fail|(verification|validation) of .{0,200} failed`),
		unless: regexp.MustCompile(`(?i)in ?progress|\bbusy|not ?ready|temporar|\bwait\b|later\b`),
		kind:   driver.Refused, what: "the BMC rejects the image",
		advice: "check that the image is whole, signed and meant for this hardware", ofImage: true,
	},
}

func lastingCauseOf(said messages) (lastingCause, bool) {
	// A word in a path or a URL, such as LicenseService, is not the BMC's own.
	signs := anyPath.ReplaceAllString(said.signs(), "")
	for _, cause := range lastingCauses {
		if cause.signs.MatchString(signs) && (cause.unless == nil || !cause.unless.MatchString(signs)) {
			return cause, true
		}
	}
	return lastingCause{}, false
}

var anyPath = regexp.MustCompile(`[^\s']*/[^\s']*/[^\s']*`)

// fits says whether the cause can be that of this request. A read may be of an update's monitor.
func (c lastingCause) fits(r request) bool {
	return !c.ofImage || r.method == http.MethodGet || r.upload != nil || bytes.Contains(r.body, []byte(`"ImageURI"`))
}
