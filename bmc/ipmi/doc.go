// Package ipmi is the driver for IPMI 2.0 over the network (RMCP+), with Serial over LAN.
//
// Packets and cryptography come from github.com/bougou/go-ipmi. Its client is not used, because it repeats writes,
// checks neither the integrity code nor the session of a reply, and takes whichever algorithms a BMC answers with.
//
// From the bottom up: a socket exchanges datagrams (socket.go), a session protects them (session.go) once it has
// logged in (login.go), and a conversation is one call of the driver in a session (conversation.go). A console has a
// session of its own (console.go).
package ipmi
