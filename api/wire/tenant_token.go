package wire

import (
	"errors"
	"fmt"
	"time"
)

// NewTenantToken makes a named token for a tenant.
type NewTenantToken struct {
	Name      string `json:"name" doc:"Unique among the tenant's tokens that have not expired. Events name the token by it." example:"ci"`
	ReadOnly  bool   `json:"readOnly,omitzero" doc:"Lets it read what the tenant can, change nothing and attach to no console."`
	ExpiresIn string `json:"expiresIn,omitzero" minLength:"1" doc:"A Go duration, which may begin with days as in 30d or 1d12h, from 1s to 3650d. The default is no expiry." example:"720h"`
}

// TenantToken is a tenant's named token as it is read.
type TenantToken struct {
	Tenant    string     `json:"tenant" example:"blue"`
	Name      string     `json:"name" example:"ci"`
	ReadOnly  bool       `json:"readOnly"`
	ByTenant  bool       `json:"byTenant" doc:"It was made with the first token, and ends when that is rotated. One that an operator has made goes on."`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt *time.Time `json:"expiresAt" doc:"Null if it lasts until it is revoked."`
	Expired   bool       `json:"expired" doc:"An expired token is listed until it is revoked, or a new one needs its name or its place."`
	Token     string     `json:"token,omitempty" doc:"Shown once, when it is made."`
}

// ParseExpiresIn reads [NewTenantToken.ExpiresIn].
func ParseExpiresIn(text string) (time.Duration, error) {
	const day, maxDays = 24 * time.Hour, 3650
	lifetime, err := ParseDays(text)
	switch {
	case err != nil:
		return 0, errors.New("must be a duration such as 90m, 12h or 30d")
	case lifetime < time.Second || lifetime > maxDays*day:
		return 0, fmt.Errorf("must be from 1s to %dd; leave it out for a token that does not expire", maxDays)
	}
	return lifetime, nil
}
