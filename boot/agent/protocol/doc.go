// Package protocol is what the agent and the boot listener say to each other: JSON, in POST requests that the agent
// makes below the URL on its kernel line. That URL holds the attempt's token.
//
// The agent sends a [Hello] to [JobPath] and gets a [Job]. From then on it sends a [Report] to [ReportPath] at each
// new phase and at least once in every heartbeat, and gets a [Verdict]. Every request may be repeated.
//
//   - 200 carries the answer.
//   - Any 4xx but 408 and 429 has the reason as plain text, and means that the job has ended: the agent stops,
//     and touches no disk from then on. With 409 it restarts the machine, which then asks what to boot. With any
//     other it stays as it is.
//   - Anything else is an outage, and the request is repeated.
package protocol
