// Package identity stores who may call the API: tenants, operators' named tokens, and a hash of each token.
package identity
