package main

import (
	"fmt"
	"strings"
)

// A mailbox is backing up from either of these on, as in the alert ReeveMailboxesBackingUp.
const (
	deepMailbox     = 16
	longWaitSeconds = 1
)

var (
	deepestMailbox = nodes.of("reeve_actor_deepest_mailbox")
	longestWait    = nodes.of("reeve_actor_longest_wait_seconds")
	longestTurn    = nodes.of("reeve_actor_longest_turn_seconds")
	longestCommit  = nodes.of("reeve_actor_longest_commit_seconds")

	// backingUp is above zero for each node on which a mailbox is.
	backingUp = fmt.Sprintf("((%s >= bool %d) + (%s >= bool %d))", deepestMailbox, deepMailbox, longestWait,
		longWaitSeconds)
)

// causesOfBackingUp names what is amiss on the nodes that are backing up. Its value is 0 if none is.
func causesOfBackingUp() string {
	lately := func(counter string) string { return "rate(" + nodes.of(counter) + "[2m])" }
	named := func(name, query string) string {
		return fmt.Sprintf(`label_replace(%s, "cause", %q, "kind", "(.*)")`, query, name)
	}
	causes := []string{
		named("slow commits", longestCommit+" > 0.25"),
		named("failing commits", lately("reeve_commit_errors_total")+" > 0"),
		named("slow turns", longestTurn+" > 0.25 > 2 * "+longestCommit),
		named("flood: $1", fmt.Sprintf("topk by (instance) (1, %s > 0) and on (instance) %s >= %d",
			lately("reeve_actor_queued_requests_total"), deepestMailbox, deepMailbox)),
		named("refusals", lately("reeve_actor_refusals_total")+" > 0"),
		named("restarts", lately("reeve_actor_restarts_total")+" > 0"),
		named("no CPU to spare", lately("process_cpu_seconds_total")+" > 0.8 * "+nodes.of("go_sched_gomaxprocs_threads")),
		named("taking over hosts", lately("reeve_shard_takeovers_total")+" > 0"),
	}
	return fmt.Sprintf("group by (cause) ((\n  %s\n) and on (instance) %s > 0)\nor on () %s\nor on () %s",
		strings.Join(causes, "\n  or "), backingUp,
		named("no clear cause", "group("+backingUp+" > 0)"), named("nothing is backing up", "max"+backingUp))
}

func mailboxes() row {
	return row{"Is any mailbox backing up?", []line{
		{
			number{
				title: "Backing up",
				description: fmt.Sprintf("Yes if, in the last minute, %d requests waited for one host, "+
					"or any message waited for %d s.", deepMailbox, longWaitSeconds),
				query: "max" + backingUp + " > bool 0", alarm: "red", yesOrNo: true,
			},
			number{
				title: "Deepest mailbox", description: "Most requests that waited for one host in the last minute. " +
					"From 32 on they are refused, and a tenant's from 24.",
				query: "max(" + deepestMailbox + ")", alarm: "red", alarmFrom: deepMailbox,
			},
			number{
				title: "Longest wait", description: "Of any message in the last minute. A request is dropped after 10 s.",
				unit: seconds, query: "max(" + longestWait + ")", alarm: "red", alarmFrom: longWaitSeconds,
			},
			wide{5, words{
				title: "Why", description: "What else is amiss on the nodes that are backing up. The graphs below have each.",
				series: series{"{{cause}}", causesOfBackingUp()},
			}},
		},
		{
			graph{
				title: "Where the time goes", unit: seconds,
				description: "The longest of each in the last minute. A turn includes its commit, so if the two rise " +
					"together, the database is slow. If only the wait rises, there are too many messages or too little CPU.",
				series: []series{
					{"wait in the mailbox", "max(" + longestWait + ")"}, {"turn", "max(" + longestTurn + ")"},
					{"commit", "max(" + longestCommit + ")"},
				},
			},
			graph{
				title: "Deepest mailbox by node", description: "Most requests that waited for one host.", unit: count,
				series: []series{{"{{instance}}", deepestMailbox}},
			},
			graph{
				title: "What is piling up", description: "Requests that found another one waiting for their host, by kind.",
				unit: perSecond, stacked: true,
				series: present("{{kind}}", nodes.rate("reeve_actor_queued_requests_total", "kind")),
			},
		},
	}}
}
