// Package console is the agent's log: one plain line for each message, without secrets, and with its end kept.
package console
