// Package monitoring runs the dashboards' and the alerts' queries on a real Prometheus that scrapes the demo.
package monitoring
