package wire

import "time"

// Role is what a token may do.
type Role string

// The roles.
const (
	RoleOperator Role = "operator"
	RoleReadOnly Role = "read-only"
	RoleTenant   Role = "tenant"
)

// Identity is whose token a request carried.
type Identity struct {
	Role Role   `json:"role" enum:"operator,read-only,tenant"`
	Name string `json:"name" doc:"The tenant, or the operator token's name." example:"admin"`

	TokenName string     `json:"tokenName,omitempty" doc:"Set for one of a tenant's named tokens."`
	ReadOnly  bool       `json:"readOnly" doc:"The token can change nothing. A tenant's has the role tenant all the same."`
	ExpiresAt *time.Time `json:"expiresAt,omitempty" doc:"Set for a token that expires."`
}

// NewTenant creates a tenant.
type NewTenant struct {
	Name      string   `json:"name" example:"blue"`
	HostQuota *int     `json:"hostQuota,omitzero" minimum:"0" maximum:"1000000000" doc:"The most hosts that it may have. The default is no limit." example:"100"`
	Pools     []string `json:"pools,omitzero" doc:"The pools from which it may rent. The default is the pool named default, and an empty list is none." example:"[\"default\",\"h100\"]"`
}

// Pools sets the pools from which a tenant may rent.
type Pools struct {
	Pools []string `json:"pools" nullable:"false" doc:"Replaces all, and is at most 64. With an empty list the tenant can rent nothing. Taking a pool away ends no instance." example:"[\"default\",\"h100\"]"`
}

// Quota sets a tenant's limit.
type Quota struct {
	HostQuota *int `json:"hostQuota" minimum:"0" maximum:"1000000000" doc:"Null is no limit. A quota below the tenant's use ends no instance." example:"100"`
}

// Tenant is a tenant as it is read.
type Tenant struct {
	Tagged
	Name      string    `json:"name" example:"blue"`
	HostQuota *int      `json:"hostQuota" doc:"Null is no limit."`
	Pools     []string  `json:"pools" nullable:"false" doc:"The pools from which it may rent."`
	Instances int       `json:"instances"`
	HasToken  bool      `json:"hasToken" doc:"It has a first token, which is the one without a name."`
	CreatedAt time.Time `json:"createdAt"`
	Token     string    `json:"token,omitempty" doc:"Shown once, when it is made."`

	NamedTokens   int      `json:"namedTokens" doc:"How many named tokens it has that have not expired."`
	RevokedTokens []string `json:"revokedTokens,omitempty" doc:"In the answer to a rotation or revocation of its first token: the named tokens that ended with it."`
}

// NewOperatorToken makes a named token for an operator.
type NewOperatorToken struct {
	Name     string `json:"name" example:"dashboard"`
	ReadOnly bool   `json:"readOnly,omitzero"`
}

// OperatorToken is an operator's token as it is read.
type OperatorToken struct {
	Name      string    `json:"name" example:"dashboard"`
	ReadOnly  bool      `json:"readOnly"`
	CreatedAt time.Time `json:"createdAt"`
	Token     string    `json:"token,omitempty" doc:"Shown once, when it is made."`
}
