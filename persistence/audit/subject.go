package audit

// Subject is what a change was made to: "site", or a kind and a name, as in "host:r1-n1".
type Subject string

// Site is the whole site.
const Site Subject = "site"

// Kind is a kind of subject that has a name.
type Kind string

// The kinds of subject.
const (
	Host          Kind = "host"
	Instance      Kind = "instance"
	Image         Kind = "image"
	SSHKey        Kind = "ssh-key"
	Baseline      Kind = "baseline"
	Tenant        Kind = "tenant"
	TenantToken   Kind = "tenant-token"
	OperatorToken Kind = "operator-token"
	Webhook       Kind = "webhook"
)

// Kinds lists them.
func Kinds() []Kind {
	return []Kind{Host, Instance, Image, SSHKey, Baseline, Tenant, TenantToken, OperatorToken, Webhook}
}

// Named gives one subject of the kind, and none for an empty name.
func (k Kind) Named(name string) Subject {
	if name == "" {
		return ""
	}
	return Subject(string(k) + ":" + name)
}

// OfTenant gives a subject whose name is unique only within a tenant, as in "image:blue/debian". An empty tenant is the
// site.
func (k Kind) OfTenant(tenant, name string) Subject {
	if tenant == "" {
		return k.Named(name)
	}
	return k.Named(tenant + "/" + name)
}
