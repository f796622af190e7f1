// Package fair shares capacity between callers, so that none of them can take all of it.
package fair
