package main

func fleet() board {
	return board{
		name: "fleet", title: "Fleet",
		description: "What the hosts are doing, which need attention, and the nodes that serve them.", rows: []row{
			{"Hosts", []line{
				{
					number{title: "Hosts", description: "Hosts that a node serves.", query: site.held("reeve_hosts")},
					number{title: "Ready", description: "Hosts at rest without an instance, also those in maintenance.",
						query: site.where(`state="Ready"`).held("reeve_hosts")},
					number{
						title: "In use", description: "Hosts at rest with an instance.",
						query: site.where(`state="Assigned/Ready"`).held("reeve_hosts"),
					},
					number{title: "Overdue", description: "Hosts past their state's time budget. The console lists them first.",
						query: site.held("reeve_hosts_overdue"), alarm: "orange"},
					number{
						title: "Failed", description: "Hosts that wait for someone to act.", query: site.held("reeve_hosts_failed"),
						alarm: "red",
					},
					number{title: "Paused", description: "1 while the site is paused, and no BMC is written to.",
						query: "max(" + site.of("reeve_site_paused") + ")", alarm: "orange"},
				},
				{
					graph{title: "Hosts by state", description: "Every host is in one state.", unit: count, stacked: true,
						series: present("{{state}}", site.held("reeve_hosts", "state"))},
					graph{
						title: "Time in state",
						description: "95th percentile of the time spent in a workflow's step, " +
							"over the hosts that left it in the last hour.",
						unit: seconds, series: []series{
							{"{{state}}", site.where(`state!~"Ready|Assigned/Ready|Failed"`).quantile(0.95,
								"reeve_host_state_duration_seconds", rare, "state")},
						},
					},
				},
				{
					graph{
						title: "Overdue by state", description: "Hosts that have been in a state for longer than a healthy host is.",
						unit: count, stacked: true,
						series: present("{{state}}", site.held("reeve_hosts_overdue", "state")),
					},
					graph{
						title: "Failed by cause", description: "Run reeve host explain NAME for the way out.", unit: count, stacked: true,
						series: present("{{cause}}", site.held("reeve_hosts_failed", "cause")),
					},
				},
			}},
			{"Nodes", []line{
				{
					number{
						title: "Nodes serving", description: "Nodes that hold a lease.",
						query: "sum(" + site.of("reeve_lease_valid") + ")",
					},
					number{
						title: "Nodes down", description: "Nodes that Prometheus cannot scrape.", query: "sum(1 - " + site.of("up") + ")",
						alarm: "red",
					},
					number{title: "Nodes without a lease", description: "Nodes that run, and cannot reach PostgreSQL.",
						query: "sum(1 - " + site.of("reeve_lease_valid") + ")", alarm: "red"},
					number{title: "Shards unserved", description: "Of 256. Their hosts get no answer, or their node is not scraped.",
						query: "clamp_min(256 - (" + site.held("reeve_shards_owned") + " or vector(0)), 0)", alarm: "red"},
				},
				{
					graph{title: "Shards by node", description: "The nodes share 256 shards evenly.", unit: count, stacked: true,
						series: []series{{"{{instance}}", site.held("reeve_shards_owned", "instance")}}},
					graph{title: "Hosts by node", description: "Hosts follow their shard.", unit: count, stacked: true,
						series: []series{{"{{instance}}", site.held("reeve_hosts", "instance")}}},
				},
				{
					graph{
						title: "Shard takeovers", description: "Shards move when a node comes or goes, and at no other time.",
						unit:   perMinute,
						series: []series{{"{{instance}}", site.perMinute("reeve_shard_takeovers_total", "instance")}},
					},
					graph{
						title: "Failed lease renewals", description: "A node that cannot renew its lease stops serving.", unit: perMinute,
						series: []series{{"{{instance}}", site.perMinute("reeve_lease_renewal_failures_total", "instance")}},
					},
					graph{
						title: "Forwarded requests", description: "Requests sent on to the node that owns their host.",
						unit:   requestsPerSecond,
						series: []series{{"{{result}}", site.rate("reeve_forwarded_requests_total", "result")}},
					},
				},
			}},
		},
	}
}
