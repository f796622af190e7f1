package main

func actors() board {
	return board{
		name: "actors", title: "Actors",
		description: "The health of Reeve itself: mailboxes, commits, the API, webhooks and the process.", perNode: true,
		rows: []row{
			mailboxes(),
			{"Host actors", []line{
				{
					number{title: "Actors", description: "One for each host.", query: "sum(" + nodes.of("reeve_actors") + ")"},
					number{
						title:       "Restarts",
						description: "Actors that panicked, in the time shown. Each is a bug, and the log has its stack.",
						query:       nodes.total("reeve_actor_restarts_total"), alarm: "red",
					},
					number{
						title: "Refused", description: "Requests turned away, in the time shown.",
						query: nodes.total("reeve_actor_refusals_total"), alarm: "orange",
					},
					number{
						title: "Failed commits", description: "In the time shown.", query: nodes.total("reeve_commit_errors_total"),
						alarm: "red",
					},
				},
				{
					graph{title: "Messages by kind", description: "Requests, timers and BMC results.", unit: perSecond, stacked: true,
						series: present("{{kind}}", nodes.rate("reeve_actor_messages_total", "kind"))},
					graph{
						title: "Time in the mailbox", description: "From sending a message until its actor takes it up.", unit: seconds,
						series: nodes.spread("reeve_actor_mailbox_wait_seconds"),
					},
					graph{title: "Time in the handler", description: "One turn, with its commit.", unit: seconds,
						series: nodes.spread("reeve_actor_handler_duration_seconds")},
				},
				{
					graph{
						title: "Requests under way", description: "Admitted and not yet answered, for all hosts. A node admits 4096.",
						unit:   count,
						series: []series{{"{{instance}}", nodes.of("reeve_actor_mailbox_depth")}},
					},
					graph{
						title: "Refusals", description: "host-limit is a flood on one host, node-limit is overload, " +
							"and caller-gone is a request that waited too long.",
						unit: perSecond, series: []series{{"{{reason}}", nodes.rate("reeve_actor_refusals_total", "reason")}},
					},
					graph{
						title: "Restarts by node", description: "A restarted actor reloads its host from PostgreSQL.", unit: perMinute,
						series: []series{{"{{instance}}", nodes.perMinute("reeve_actor_restarts_total", "instance")}},
					},
				},
			}},
			{"Database", []line{{
				graph{
					title: "Commits", description: "Turns that changed something. A fleet at rest commits nothing.", unit: perSecond,
					series: []series{
						{"turns", nodes.rate("reeve_commit_duration_seconds_count")}, {"failed", nodes.rate("reeve_commit_errors_total")},
						{"failed creates and imports", nodes.rate("reeve_reservation_errors_total")},
					},
				},
				graph{title: "Commit latency", description: "No answer or BMC command leaves before its commit.", unit: seconds,
					series: nodes.spread("reeve_commit_duration_seconds")},
				graph{
					title: "Batch size", description: "Mean number of turns that share a transaction. It grows with load.",
					unit: count,
					series: present("turns", nodes.rate("reeve_commit_batch_size_sum")+" / "+
						nodes.rate("reeve_commit_batch_size_count")),
				},
			}, {
				graph{
					title:       "Failing commits",
					description: "Nodes whose latest commit of a kind has failed, or that find the disk full.",
					unit:        count,
					series: []series{
						{"{{kind}}", sumBy([]string{"kind"}, nodes.of("reeve_commits_failing"))},
						{"disk full", sumBy(nil, nodes.of("reeve_database_disk_full"))},
					},
				},
				graph{
					title: "Database size", description: "Tables and indexes. Free room is known only of the private database.",
					unit: bytes,
					series: []series{
						{"size", "max(" + nodes.of("reeve_database_size_bytes") + ")"},
						{"free on its disk", "min(" + nodes.of("reeve_database_disk_available_bytes") + ")"},
					},
				},
				graph{
					title: "Database warnings", description: "1 while each stands. Run reeve site status for what to do.", unit: count,
					series: []series{
						{"{{setting}} is off", "max by (setting) (" + nodes.of("reeve_database_safeguard_off") + ")"},
						{"disk low", "max(" + nodes.of("reeve_database_disk_low") + ")"},
						{"commits were lost", "max(" + nodes.of("reeve_database_rewound") + ")"},
					},
				},
			}}},
			{"API", []line{{
				graph{title: "API requests by route", description: "Requests to the API listener.", unit: requestsPerSecond,
					series: present("{{method}} {{route}}", nodes.rate("reeve_api_http_requests_total", "method", "route"))},
				graph{
					title: "API requests by status", description: "503 is overload, or no database.", unit: requestsPerSecond,
					stacked: true,
					series:  present("{{code}}", nodes.rate("reeve_api_http_requests_total", "code")),
				},
				graph{
					title: "API latency", description: "95th percentile. Event streams and requests that wait are left out.",
					unit: seconds,
					series: []series{
						{"{{method}} {{route}}", nodes.quantile(0.95, "reeve_api_http_request_duration_seconds", busy, "method",
							"route")},
					},
				},
				graph{
					title:       "Watches",
					description: "Open event streams and requests that wait. A reader that stalls is dropped, and can resume.",
					unit:        count,
					series: []series{
						{"open", "sum(" + nodes.of("reeve_api_watches") + ")"},
						{"of which terminals", "sum(" + nodes.of("reeve_api_terminals") + ")"},
						{"dropped a minute", nodes.perMinute("reeve_api_slow_readers_dropped_total")},
					},
				},
			}}},
			{"Webhooks", []line{{
				graph{
					title: "Webhook requests", description: "The node that leads makes them all.", unit: perMinute, stacked: true,
					series: present("{{result}}", nodes.perMinute("reeve_webhook_requests_total", "result")),
				},
				graph{
					title: "Webhook lag", description: "Age of the event that each is being sent.", unit: seconds,
					series: []series{{"{{webhook}}", nodes.shared("reeve_webhook_lag_seconds", "webhook")}},
				},
				graph{
					title: "Failing webhooks", description: "Since when a receiver has taken nothing. Run reeve webhook show NAME.",
					unit: seconds, series: present("{{webhook}}", nodes.shared("reeve_webhook_failing_seconds", "webhook")),
				},
			}}},
			{"Process", []line{{
				graph{
					title: "CPU", description: "100% is one core.", unit: fraction, series: []series{
						{"{{instance}}", nodes.rate("process_cpu_seconds_total", "instance")},
					},
				},
				graph{
					title: "Memory", description: "Resident memory, without PostgreSQL's.", unit: bytes, series: []series{
						{"{{instance}}", nodes.of("process_resident_memory_bytes")},
					},
				},
				graph{
					title: "Goroutines", description: "An idle actor has none.", unit: count, series: []series{
						{"{{instance}}", nodes.of("go_goroutines")},
					},
				},
				graph{title: "Open files", description: "Share of the limit. Connections to BMCs count.", unit: fraction,
					series: []series{{"{{instance}}", nodes.of("process_open_fds") + " / " + nodes.of("process_max_fds")}}},
			}}},
		},
	}
}
