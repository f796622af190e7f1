// Package peer carries envelopes between nodes, to the one that owns a host.
//
// Each envelope and each answer is encrypted and authenticated with a key derived from the site's
// secret key, and an envelope is accepted once. So the connection itself need not be trusted.
//
// What a machine asks crosses between any two releases. Any other envelope carries a version, and
// is refused unread by a node of another.
package peer
