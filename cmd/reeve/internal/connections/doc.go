// Package connections serves HTTP with deadlines, and within a number of connections.
//
// A connection is kept, see [Keep], while Reeve works for a caller that it has admitted. Every other connection
// only waits for its client, and may be closed when the listener runs short of descriptors or memory.
package connections
