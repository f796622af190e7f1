package main

func fleet() board {
	free := site.where(`availability="free"`)
	return board{
		name: "fleet", title: "Fleet",
		description: "What the hosts are doing, which need attention, and the nodes that serve them.", rows: []row{
			{"Hosts", []line{
				{
					number{title: "Hosts", description: "Hosts that a node serves.", query: site.held("reeve_hosts")},
					number{title: "Free", description: "Hosts that an order could take now, in all pools.",
						query: orZero(free.shared("reeve_pool_hosts"))},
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
					number{title: "Blocked", description: "Hosts that a condition keeps from new orders, rented ones too.",
						query: site.held("reeve_hosts_blocked"), alarm: "orange"},
					number{title: "Locked", description: "Hosts whose power token an operator has taken.",
						query: site.held("reeve_hosts_locked"), alarm: "blue"},
					number{title: "Paused", description: "While the site is paused, no BMC is written to.",
						query: "max(" + site.leased("reeve_site_paused") + ")", alarm: "orange", yesOrNo: true},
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
				{
					graph{
						title: "Blocking conditions", description: "A host may have several. Run reeve host list --problem.",
						unit:   count,
						series: present("{{code}}", site.where(`blocking="true"`).held("reeve_hosts_with_condition", "code")),
					},
					graph{
						title: "Other conditions", description: "These keep no host from an order.", unit: count,
						series: present("{{code}}", site.where(`blocking="false"`).held("reeve_hosts_with_condition", "code")),
					},
					graph{
						title: "Blocked, locked and exposed", unit: count,
						description: "A host is exposed if it has no bootAddresses, on a site with several tenants.",
						series: []series{
							{"blocked", site.held("reeve_hosts_blocked")}, {"locked", site.held("reeve_hosts_locked")},
							{"exposed", site.shared("reeve_exposed_hosts")},
						},
					},
				},
			}},
			{"Pools", []line{{
				graph{
					title: "Free hosts by pool", description: "Beyond the 100 largest, pools are added up as (other).", unit: count,
					series: []series{{"{{pool}}", free.shared("reeve_pool_hosts", "pool")}},
				},
				graph{
					title: "Neither free nor rented", description: "Each host under the first reason that keeps it from an order.",
					unit: count, stacked: true,
					series: present("{{pool}}: {{availability}}",
						site.where(`availability!~"free|in-use"`).shared("reeve_pool_hosts", "pool", "availability")),
				},
				graph{
					title: "Free, but not erased", description: "Only the tenant whose data is on them can rent these.", unit: count,
					stacked: true, series: present("{{pool}}", site.shared("reeve_pool_unerased_hosts", "pool")),
				},
			}}},
			{"Nodes", []line{
				{
					number{
						title: "Nodes serving", description: "Nodes that hold a lease.",
						query: "sum(" + site.of("reeve_lease_valid") + ")",
					},
					number{title: "Nodes known", description: "Nodes that the database lists. Prometheus should scrape them all.",
						query: site.shared("reeve_nodes")},
					number{
						title: "Nodes down", description: "Nodes that Prometheus cannot scrape.", query: "sum(1 - " + site.of("up") + ")",
						alarm: "red",
					},
					number{title: "Nodes without a lease", description: "Nodes that run, and cannot reach PostgreSQL.",
						query: "sum(1 - " + site.of("reeve_lease_valid") + ")", alarm: "red"},
					number{title: "Shards unserved", description: "Of 256. Their hosts get no answer, or their node is not scraped.",
						query: "clamp_min(256 - (" + site.held("reeve_shards_owned") + " or vector(0)), 0)", alarm: "red"},
					number{title: "Clock steps", description: "Jumps of a node's or the database's clock, in the time shown.",
						query: site.total("reeve_clock_steps_total"), alarm: "orange"},
				},
				{
					graph{title: "Shards by node", description: "The nodes share 256 shards evenly.", unit: count, stacked: true,
						series: []series{{"{{instance}}", site.held("reeve_shards_owned", "instance")}}},
					graph{title: "Hosts by node", description: "Hosts follow their shard.", unit: count, stacked: true,
						series: []series{{"{{instance}}", site.held("reeve_hosts", "instance")}}},
					graph{title: "Clock skew", description: "How far each node is ahead of the database.", unit: seconds,
						signed: true, series: []series{{"{{instance}}", site.of("reeve_clock_skew_seconds")}}},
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
