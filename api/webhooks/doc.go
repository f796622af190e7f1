// Package webhooks sends events to the site's webhooks, signed by the Standard Webhooks scheme.
//
// The node that leads runs a [Dispatcher], which starts one sender for each webhook that has something to send. A
// sender stores its position after every message, and ends when it has caught up or a try has failed. All that outlives
// it is in the database, so any node can carry on.
package webhooks
