// Package console serves the operators' read-only web console. Its files hold no data and need no
// token: the page asks for one, and reads the API with it like any other client.
package console
