package wire

import "time"

// Usage is one page of usage records.
type Usage struct {
	List[UsageRecord]
	AsOf time.Time `json:"asOf" doc:"When the first page was read. Every page shows the records as they were then, and counts no further."`
}

// UsageRecord is the life of one instance.
type UsageRecord struct {
	InstanceID    string     `json:"instanceId" example:"3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10"`
	Name          string     `json:"name" example:"web-1"`
	Tenant        string     `json:"tenant" example:"default"`
	Host          string     `json:"host" example:"r1-n1"`
	StartedAt     time.Time  `json:"startedAt" doc:"When it was created or adopted."`
	ReadyAt       *time.Time `json:"readyAt" doc:"When it was first Ready. Null if it has never been."`
	EndedAt       *time.Time `json:"endedAt" doc:"When it gave up its host. Null while it has it."`
	Seconds       int64      `json:"seconds" doc:"The part of the time from startedAt to endedAt that is within the period." example:"86400"`
	DeletedAt     *time.Time `json:"deletedAt" doc:"When its end was asked for. It ends once its host is Off."`
	Pool          string     `json:"pool" doc:"The pool that its host was in at its start." example:"default"`
	TenantDeleted bool       `json:"tenantDeleted" doc:"Its tenant has been deleted. One that has the name now is another."`
}
