// Package auth decides who an API request is from, and what that caller may do.
//
// A token has a role, a role has a fixed set of permissions, and each route names one permission.
// The method of a request grants nothing.
package auth
