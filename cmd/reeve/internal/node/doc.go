// Package node wires one running Reeve by hand: database, BMC client, fleet and listeners.
package node
