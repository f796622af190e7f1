// Package eventfeed follows the site's event log for one node, so that any number of event streams
// and waits for an instance cost one query for each commit.
package eventfeed
