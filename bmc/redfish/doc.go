// Package redfish is Reeve's Redfish client. It decides from what a BMC advertises and answers, never
// from its vendor's name, and makes one try per call: waiting and retrying belong to the rules.
// Only a boot override is waited for, briefly, because it counts as set once it has been read back.
//
// A call passes through three layers. A conversation (conversation.go) speaks for one system and
// knows resources; its login (session.go, login_budget.go) is shared with the BMC's other hosts;
// an exchange (exchange.go, transport.go) is one request, and knows whether that request left.
//
// Work that outlasts a request is read in three steps: work_scan.go finds it, task_state.go says how
// far it has come, and task_subject.go what it is about.
//
// Requests go through gofish, whose vocabulary is used throughout. Replies are decoded into small
// types of this package, because gofish rejects a whole resource for one mistyped field.
package redfish
