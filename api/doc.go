// Package api is the HTTP API for tenants and operators: its routes and their handlers.
//
// Reads come from the store. A change is a message to the host's actor, or a reservation where it
// spans hosts. A subject's handlers are in the files of its name, and the functions named show… make
// its JSON. Every route is added by one call of handle, which names its permission; the checks of
// token, rate and load, the errors and the OpenAPI document all follow from that call.
package api

//go:generate go test -run TestCommittedDocumentIsCurrent . -update
