package main

func provisioning() board {
	failures := site.where(`cause="ProvisioningFailed"`)
	return board{
		name: "provisioning", title: "Provisioning",
		description: "Installs: how many, how long, on what evidence, and why they fail.", rows: []row{
			{"Attempts", []line{
				{
					number{
						title: "Installing", description: "Hosts with an attempt under way.",
						query: site.where(`holder="provisioning"`).held("reeve_power_token_holders"),
					},
					number{
						title:       "Retrying",
						description: "Hosts that were served three times, or had to be restarted and have not asked for their script.",
						query:       site.held("reeve_hosts_retrying"), alarm: "orange",
					},
					number{title: "Became Ready", description: "In the time shown.", query: site.total("reeve_completions_total")},
					number{
						title: "Installs failed", description: "In the time shown.", query: failures.total("reeve_failures_total"),
						alarm: "red",
					},
				},
				{
					graph{
						title: "Completions by evidence", description: "Only phone-home proves that the new OS runs.", unit: perMinute,
						stacked: true,
						series:  present("{{evidence}}", site.perMinute("reeve_completions_total", "evidence")),
					},
					graph{
						title: "Failures by reason", description: "Attempts that ended in ProvisioningFailed.", unit: perMinute,
						stacked: true,
						series:  present("{{reason}}", failures.perMinute("reeve_failures_total", "reason")),
					},
				},
				{
					graph{
						title:       "Time to Ready",
						description: "From arming to Ready, over the last hour. Under quiet-window it includes the window.",
						unit:        seconds,
						series: []series{
							{"median, {{evidence}}", site.quantile(0.5, "reeve_time_to_ready_seconds", rare, "evidence")},
							{"95th percentile, {{evidence}}", site.quantile(0.95, "reeve_time_to_ready_seconds", rare, "evidence")}},
					},
					graph{
						title:       "Serves",
						description: "A clean install takes one serve. Reported failures that rise together point at an image server.",
						unit:        perMinute,
						series: []series{
							{"served", site.perMinute("reeve_serves_total")}, {"reported as failed",
								site.perMinute("reeve_reported_failures_total")},
						},
					},
				},
			}},
			{"Serial consoles", []line{{
				graph{
					title: "Sessions and terminals", unit: count,
					description: "A host has a session while an attempt is recorded, or a terminal is attached.",
					series: []series{
						{"sessions", site.held("reeve_console_sessions")}, {"terminals", site.held("reeve_console_terminals")},
						{"unreachable hosts", site.held("reeve_console_unreachable_hosts")},
					},
				},
				graph{
					title: "Sessions in use", description: "Share of each node's limit. From seven eighths on, no more are recorded.",
					unit: fraction,
					series: []series{
						{"{{instance}}", site.of("reeve_console_sessions") + " / " + site.of("reeve_console_max_sessions")},
					},
				},
				graph{
					title: "Session failures", description: "Could not be opened, or were lost. Many BMCs drop one at each restart.",
					unit: perMinute, series: []series{{"{{instance}}", site.perMinute("reeve_console_failures_total", "instance")}},
				},
				graph{
					title: "Serial output", description: "Sessions without output point at the firmware's or the kernel's settings.",
					unit:   bytesPerSecond,
					series: []series{{"{{instance}}", site.rate("reeve_console_output_bytes_total", "instance")}},
				},
			}}},
			{"Boot listener", []line{{
				graph{title: "Boot requests", description: "What booting machines ask for.", unit: requestsPerSecond,
					series: present("{{route}} {{code}}", site.rate("reeve_boot_http_requests_total", "route", "code"))},
				graph{
					title: "Boot request latency", description: "99th percentile. A file takes as long as its download.",
					unit:   seconds,
					series: []series{{"{{route}}", site.quantile(0.99, "reeve_boot_http_request_duration_seconds", busy, "route")}},
				},
				graph{
					title: "Unknown machines", description: "Boot requests from MACs that no host has. The console lists them.",
					unit:   perMinute,
					series: []series{{"requests", site.perMinute("reeve_unknown_boot_requests_total")}},
				},
			}}},
		},
	}
}
