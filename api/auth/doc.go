// Package auth decides who an API request is from, and what that caller may do.
//
// A token has a role, a role has a fixed set of permissions, and each route names one permission.
// The method of a request grants nothing. A tenant's named token has less than its role: it manages no
// tokens, and if it is read-only, it has only what a read-only operator token has too.
package auth
