package main

func power() board {
	return board{
		name: "power", title: "Power", description: "Who holds the power tokens, what they send, and how the BMCs answer.",
		rows: []row{
			{"Power", []line{
				{
					number{
						title:       "Flaps",
						description: "Drifts that were at least the third of their host in half an hour, in the time shown.",
						query:       site.total("reeve_power_flaps_total"), alarm: "orange",
					},
					number{title: "Power not held", description: "Hosts that the power manager cannot keep at their desired state.",
						query: site.held("reeve_hosts_with_power_problem"), alarm: "red"},
					number{title: "BMCs unreachable", description: "Hosts whose BMC does not answer, or answers with errors.",
						query: site.where(`kind!="credentials"`).held("reeve_hosts_with_bmc_problem"), alarm: "red"},
					number{title: "BMCs refusing credentials", description: "Hosts whose BMC refuses Reeve's login.",
						query: site.where(`kind="credentials"`).held("reeve_hosts_with_bmc_problem"), alarm: "red"},
				},
				{
					graph{
						title:       "Token holders",
						description: "Only the holder of a host's token changes its power, boot device or firmware.", unit: count,
						stacked: true,
						series:  present("{{holder}}", site.held("reeve_power_token_holders", "holder")),
					},
					graph{title: "Commands by holder and action", description: "Every write to a BMC.", unit: perMinute, stacked: true,
						series: present("{{holder}}: {{action}}", site.perMinute("reeve_power_commands_total", "holder", "action"))},
				},
				{
					graph{
						title: "Commands by result", description: "An unanswered command may still land, so the host's next one waits.",
						unit: perMinute, stacked: true,
						series: present("{{result}}", site.perMinute("reeve_power_commands_total", "result")),
					},
					graph{title: "Drift", description: "Hosts that something other than Reeve switched.", unit: perMinute,
						series: []series{
							{"drifts", site.perMinute("reeve_power_drifts_total")}, {"flaps", site.perMinute("reeve_power_flaps_total")},
						}},
				},
				{
					graph{
						title:       "Failed workflows",
						description: "Firmware updates, reboots, releases and registrations that ended in Failed.", unit: perMinute,
						stacked: true,
						series: present("{{cause}}: {{reason}}",
							site.where(`cause!="ProvisioningFailed"`).perMinute("reeve_failures_total", "cause", "reason")),
					},
				},
			}},
			{"BMCs", []line{{
				graph{
					title: "BMC operations", description: "Mostly power polls: one for each host in each power_poll_interval.",
					unit:   perSecond,
					series: present("{{operation}}", site.rate("reeve_bmc_request_duration_seconds_count", "operation")),
				},
				graph{
					title: "BMC latency", description: "95th percentile. An operation may be several Redfish requests.", unit: seconds,
					series: []series{{"{{operation}}", site.quantile(0.95, "reeve_bmc_request_duration_seconds", busy, "operation")}},
				},
				graph{
					title: "BMC errors", description: "Temporary errors are tried again. The other kinds usually need an operator.",
					unit:   perMinute,
					series: []series{{"{{kind}}", site.perMinute("reeve_bmc_errors_total", "kind")}},
				},
				graph{
					title: "Password changes", description: "One for each BMC of a host.", unit: perMinute, stacked: true,
					series: present("{{result}}", site.perMinute("reeve_password_changes_total", "result")),
				},
			}}},
		},
	}
}
