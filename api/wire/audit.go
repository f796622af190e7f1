package wire

import (
	"encoding/json"
	"time"
)

// AuditEntry is one change that a caller has made to one subject.
type AuditEntry struct {
	ID           int64         `json:"id" doc:"Tells entries apart. After a restore, one that was lost may be used again." example:"1042"`
	At           time.Time     `json:"at"`
	By           string        `json:"by" doc:"operator:TOKEN, tenant:NAME, or tenant:NAME/TOKEN for a named token." example:"operator:night"`
	Address      string        `json:"address" doc:"Where the connection came from, or what a proxy in trusted_proxies says of that." example:"192.0.2.7"`
	ForwardedFor string        `json:"forwardedFor,omitempty" doc:"The last 4 addresses in X-Forwarded-For. A caller can write any."`
	Action       string        `json:"action" doc:"The operationId of the route. Later releases add actions." example:"setQuota"`
	Subject      string        `json:"subject" doc:"What was changed: site, or a kind and a name." example:"tenant:blue"`
	Related      string        `json:"related,omitempty" doc:"A host's instance, an instance's host, or the tenant that owns the subject." example:"host:r1-n1"`
	Changes      []AuditChange `json:"changes" nullable:"false" doc:"Empty for an action that no field shows."`
	Omitted      int           `json:"omitted,omitempty" doc:"How many more fields changed than fit into 16 KiB."`
}

// AuditChange is the values of one field.
type AuditChange struct {
	Field   string          `json:"field" example:"hostQuota"`
	Before  json.RawMessage `json:"before" doc:"Any JSON value. Null if there was no such field."`
	After   json.RawMessage `json:"after" doc:"Any JSON value. Null if there is no such field now."`
	Partial bool            `json:"partial,omitempty" doc:"A secret, or another part of a value, is left out. So before and after may look the same."`
}
