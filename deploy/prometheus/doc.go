// Package prometheus holds Reeve's alert rules and a configuration for Prometheus. Its only code tests them.
package prometheus
