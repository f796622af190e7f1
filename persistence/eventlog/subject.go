package eventlog

import "example.com/reeve/actors/lifecycle"

// Subject is what an event is about: "site", or a kind and a name, as in "host:r1-n1".
type Subject string

// SubjectSite is the whole site.
const SubjectSite Subject = "site"

// SubjectBaseline is a firmware baseline.
func SubjectBaseline(name string) Subject { return Subject("baseline:" + name) }

// SubjectImage is a stored image. Its events name its tenant, unless it is the site's.
func SubjectImage(name string) Subject { return Subject("image:" + name) }

// SubjectSSHKey is a stored SSH key, like [SubjectImage].
func SubjectSSHKey(name string) Subject { return Subject("ssh-key:" + name) }

// The kinds of event that are not about a host.
const (
	// KindSiteUpgraded says that the last node of an older release has gone.
	KindSiteUpgraded    lifecycle.EventKind = "site-upgraded"
	KindClockStepped    lifecycle.EventKind = "clock-stepped"
	KindDatabaseRewound lifecycle.EventKind = "database-rewound"
	KindKeyRotated      lifecycle.EventKind = "secret-key-rotated"
	KindBaselineHalted  lifecycle.EventKind = "baseline-halted"
	KindImageStored     lifecycle.EventKind = "image-stored"
	KindImageDeleted    lifecycle.EventKind = "image-deleted"
	KindSSHKeyStored    lifecycle.EventKind = "ssh-key-stored"
	KindSSHKeyDeleted   lifecycle.EventKind = "ssh-key-deleted"
)

// Data is the facts that only some kinds of event have. Its JSON form is a stored format.
type Data struct {
	PreviousState lifecycle.State        `json:"previousState,omitzero"`
	Cause         lifecycle.Cause        `json:"cause,omitzero"`
	Reason        lifecycle.Reason       `json:"reason,omitzero"`
	Console       lifecycle.ConsoleLines `json:"console,omitzero"`
}

// dataOf is nil for an event that has none.
func dataOf(event *lifecycle.Event) *Data {
	data := Data{PreviousState: event.From, Cause: event.Cause, Reason: event.Reason, Console: event.Console}
	if data != (Data{}) {
		return &data
	}
	return nil
}
