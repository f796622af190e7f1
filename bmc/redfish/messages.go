package redfish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/reeve/actors/spec"
)

const (
	// maxQuoteBytes bounds a BMC's text within a message.
	maxQuoteBytes = 400
	maxRetryAfter = 5 * time.Minute
)

type message struct {
	ID                  string `json:"MessageId"`
	Message, Resolution string
	Args                []string `json:"MessageArgs"`
	// Severity is the older name of MessageSeverity.
	Severity, MessageSeverity string
}

// name is the id without its registry and version.
func (m message) name() string     { return m.ID[strings.LastIndex(m.ID, ".")+1:] }
func (m message) severity() string { return strings.ToLower(cmp.Or(m.MessageSeverity, m.Severity)) }
func (m message) critical() bool   { return m.severity() == "critical" }

// words falls back on the id and its arguments, which is all that some BMCs send.
func (m message) words() string {
	if m.Message == "" && m.ID != "" && len(m.Args) > 0 {
		return m.ID + " (" + join(m.Args) + ")"
	}
	return cmp.Or(m.Message, m.ID)
}

// messages is a list of Redfish messages, which some BMCs send as a single object.
type messages []message

func (m *messages) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("{")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	_ = json.Unmarshal(data, (*[]message)(m)) // What is mistyped stays empty.
	return nil
}

// ids leaves out each id's registry and version.
func (m messages) ids() []string {
	var ids []string
	for _, one := range m {
		if one.ID != "" {
			ids = append(ids, one.name())
		}
	}
	return ids
}

func (m messages) text() string {
	var parts []string
	for _, one := range m {
		if part := one.words(); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

// signs is all that the messages say, for matching and never for showing.
func (m messages) signs() string { return strings.Join(m.ids(), " ") + " " + m.text() }

func (m messages) last(n int) messages { return m[max(len(m)-n, 0):] }

func (m messages) has(names ...string) bool {
	return slices.ContainsFunc(m, func(one message) bool { return slices.Contains(names, one.name()) })
}

func (m messages) fromRegistry(registry string) bool {
	return slices.ContainsFunc(m, func(one message) bool { return strings.HasPrefix(one.ID, registry+".") })
}

var (
	pageTitle    = regexp.MustCompile(`(?is)<(?:title|h1)[^>]*>([^<]*)<`)
	pointsInward = regexp.MustCompile(`(?i)Extended ?Info|general error`)
)

// readMessages finds what a BMC has said in a refusal, whatever its form.
func readMessages(answer *reply) messages {
	var body struct {
		Error struct {
			Code, Message string
			Info          messages `json:"@Message.ExtendedInfo"`
		}
		Info    messages `json:"@Message.ExtendedInfo"`
		Message string
	}
	var plain struct{ Error string }
	if answer.decode(&plain) == nil && plain.Error != "" {
		return messages{{Message: plain.Error}}
	}
	if answer.decode(&body) == nil {
		said := append(body.Error.Info, body.Info...)
		general := message{ID: body.Error.Code, Message: cmp.Or(body.Error.Message, body.Message)}
		if len(said) == 0 || general.ID != "" && !strings.HasSuffix(general.ID, "GeneralError") &&
			!strings.HasSuffix(general.ID, "ExtendedInfo") {
			return append(said, general)
		}
		// The only words may be the outer ones.
		if general.Message != "" && !pointsInward.MatchString(general.Message) &&
			!slices.ContainsFunc(said, func(m message) bool { return m.Message != "" }) {
			return append(said, message{Message: general.Message})
		}
		return said
	}
	if title := pageTitle.FindSubmatch(answer.body); title != nil {
		return messages{{Message: string(title[1])}}
	}
	if bytes.ContainsAny(answer.body, "<{") {
		return nil
	}
	return messages{{Message: string(answer.body)}}
}

func retryAfter(header http.Header, said messages, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	for _, one := range said {
		if value == "" && strings.HasSuffix(one.ID, "ServiceTemporarilyUnavailable") && len(one.Args) > 0 {
			value = one.Args[0]
		}
	}
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// A BMC's clock can be decades off, so its dates are compared with each other.
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return min(max(date.Sub(now), 0), maxRetryAfter)
}

// spellings gives a password as the encoders of JSON, URLs and HTML write it, and last as it is.
func spellings(password string) []string {
	sent, _ := json.Marshal(password) // A string always can be.
	var forms []string
	for _, quoted := range []string{string(sent), strconv.Quote(password), strconv.QuoteToASCII(password)} {
		inner := quoted[1 : len(quoted)-1]
		forms = append(forms, inner, strings.ReplaceAll(inner, "/", `\/`))
	}
	return append(forms, url.QueryEscape(password), html.EscapeString(password), password)
}

// A task repeats its image's URI long after the request, when only its form shows what is secret.
var (
	urlPassword = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]+@`)
	urlQuery    = regexp.MustCompile(`(://[^\s?]+\?)[^\s'"]+`)
)

// quote makes a BMC's text fit for a message. BMCs repeat what they were sent, passwords too.
func (v *conversation) quote(text string, secrets ...string) string {
	if password := string(v.access.Password); password != "" {
		secrets = append(append(secrets, v.basicCredentials()), spellings(password)...)
	}
	if other := string(v.access.OtherPassword); other != "" {
		secrets = append(secrets, spellings(other)...)
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	text = urlQuery.ReplaceAllString(urlPassword.ReplaceAllString(text, "$1***@"), "$1***")
	return spec.Printable(text, maxQuoteBytes)
}

func join[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
