// Package monitoring runs the dashboards' and the alerts' queries on a real Prometheus. That scrapes the demo, a site
// of two nodes that is given many kinds of trouble, and a node that is short of serial sessions.
package monitoring
