// Package redfishtest serves, for tests, trees of Redfish resources that were published from real
// machines. The trees hold only the answers to GET, so logins, resets and boot overrides are
// emulated, strictly by what each tree advertises.
package redfishtest
