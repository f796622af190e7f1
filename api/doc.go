// Package api is the HTTP API for tenants and operators.
//
// Reads come from the store. A change is a message to the host's actor, or a reservation where it
// spans hosts. The handlers of each subject are the methods of one service type, such as hostService.
// Every route is added by one call of handle, which names its permission; the checks of token, rate
// and load, the errors and the OpenAPI document all follow from that call.
package api

//go:generate go test -run TestCommittedDocumentIsCurrent . -update
