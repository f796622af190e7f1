// Package provider is Reeve's resources and data source. Each kind of resource has a table of attributes, a plain
// struct of them, and its calls to Reeve; resource.go does the rest for all of them.
package provider

//go:generate go test -run TestReferencePage . -update
