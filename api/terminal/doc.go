// Package terminal joins a caller's WebSocket to a machine's serial console, once the API has let the caller attach.
package terminal
