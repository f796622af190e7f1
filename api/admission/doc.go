// Package admission bounds what the API's requests take of a node: memory, connections, and permits to run.
//
// Callers are in classes, and no class can take another's part of the [Limits]. Among tenants, each caller gets only a
// share. A request holds what it has taken on its [Ticket].
package admission
