// Package seal encrypts the secrets that Reeve stores, with the site's secret key.
package seal
