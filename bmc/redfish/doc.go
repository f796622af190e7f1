// Package redfish is the Redfish driver. It decides from what a BMC advertises and answers, never from
// its vendor's name. Each call makes one try; only a boot override is waited for, briefly, because it
// counts as set once it has been read back.
//
// A call passes through three layers. A conversation (conversation.go) speaks for one system and
// knows resources. Its login (login.go, login_budget.go) and that login's session (session.go) are
// shared with the BMC's other hosts, and send.go renews the session when a request is refused. An
// exchange (exchange.go, transport.go) is one request, and knows whether that request left.
//
// Work that outlasts a request is read in three steps: work_scan.go finds it, task_state.go says how
// far it has come, and task_subject.go what it is about.
//
// Facts are read by a survey (survey.go), whose requests give way to all others, and which fails for a
// list that is not whole. facts_scope.go says which systems and chassis are a host's, and each other
// facts_*.go reads one kind of part.
//
// # What gofish reads
//
// Processors, memory, PCIe devices, chassis, network adapters and interfaces, managers, the update
// service, firmware components, drives, accounts and roles are gofish's types. It reads them through a
// conversation (gofish.go), which first sets any mistyped value to null. Read a new kind of resource
// the same way, with getResource, or as a part of a survey.
//
// # What this package does itself
//
//   - The system, its boot settings, ActionInfo and tasks are decoded into small types that skip a
//     mistyped field. They are what polls and power commands read, and a poll is one GET.
//   - The service root and collections, and so the lists of storage and drives. gofish hides their
//     links, follows pages without limit and reads all members at once. An erase also needs to know
//     that no member was left out.
//   - Every write. gofish drops the headers of a refusal, and cannot say whether a request that failed
//     had left, on which it depends whether a restart or an update may be sent again.
//   - Sessions. gofish does not log in again after a 401, nor count refusals towards a lockout. While a
//     password is changed, a call has two logins (password_pair.go).
package redfish
