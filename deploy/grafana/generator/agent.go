package main

func agent() board {
	return board{
		name: "agent", title: "Agent and erases",
		description: "The agent's jobs, phase by phase; how fast images are written; and how hosts become clean.",
		rows:        []row{agentJobs(), images(), erases()},
	}
}

func agentJobs() row {
	ended := func(result string) scope { return site.where(`result="` + result + `"`) }
	return row{"Jobs", []line{
		{
			number{title: "Running", description: "Hosts whose attempt boots the agent.", query: site.held("reeve_agent_jobs")},
			number{title: "Done", description: "Images, erases and inspections, in the time shown.",
				query: ended("done").total("reeve_agent_jobs_ended_total")},
			number{title: "Retried", description: "Further boots of the agent for one job, in the time shown.",
				query: ended("retried").total("reeve_agent_jobs_ended_total"), alarm: "orange"},
			number{title: "Given up", description: "Jobs that failed, in the time shown.",
				query: ended("failed").total("reeve_agent_jobs_ended_total"), alarm: "red"},
		},
		{
			graph{
				title: "Jobs by phase", unit: count, stacked: true,
				description: "Hosts that gather in starting do not reach the agent, and those in installed do not boot their OS.",
				series:      present("{{purpose}}: {{phase}}", site.held("reeve_agent_jobs", "purpose", "phase")),
			},
			graph{
				title: "Jobs by result", description: "The jobs that end.", unit: perMinute, stacked: true,
				series: present("{{purpose}}: {{result}}", site.perMinute("reeve_agent_jobs_ended_total", "purpose", "result")),
			},
		},
	}}
}

func images() row {
	image := site.where(`purpose="image"`)
	const speed = "reeve_agent_write_speed_bytes_per_second"
	return row{"Images", []line{{
		graph{
			title: "Time in each phase", description: "Median of the phases that ended well in the last hour.", unit: seconds,
			series: []series{{"{{phase}}", image.quantile(0.5, "reeve_agent_phase_duration_seconds", rare, "phase")}},
		},
		graph{
			title: "Write speed of one host", unit: bytesPerSecond,
			description: "The unpacked size by the time of the write, over the last hour. " +
				"It includes the download, but for a qcow2 file's.",
			series: []series{
				{"median", site.quantile(0.5, speed, rare)}, {"slowest tenth", site.quantile(0.1, speed, rare)},
			},
		},
		graph{
			title: "Throughput of the site", unit: bytesPerSecond,
			description: "Unpacked bytes, as a mean over 15 minutes. An image counts when it is written.",
			series:      []series{{"written", "sum(rate(" + image.of("reeve_agent_bytes_total") + "[15m]))"}},
		},
	}}}
}

func erases() row {
	erasing := site.where(`state=~"Releasing/Erasing.*"`)
	failures := site.where(`cause="ReleaseFailed"`)
	return row{"Erases", []line{
		{
			number{title: "Erasing", description: "By the agent, a script or the BMC.", query: erasing.held("reeve_hosts")},
			number{title: "Became clean", description: "Hosts, in the time shown.", query: site.total("reeve_erases_total")},
			number{title: "Erased by the agent", description: "Size of the disks, in the time shown.", unit: bytes,
				query: site.where(`purpose="erase"`).total("reeve_agent_bytes_total")},
			number{title: "Releases failed", description: "Hosts that are kept from tenants until they are recovered.",
				query: failures.held("reeve_hosts_failed"), alarm: "red"},
		},
		{
			graph{
				title: "Erases by method", description: "mark-clean is an operator's word, and erases nothing.",
				unit: perMinute, stacked: true, series: present("{{method}}", site.perMinute("reeve_erases_total", "method")),
			},
			graph{
				title: "Disks by method", description: "The agent overwrites a disk only if it offers nothing better that works.",
				unit: perMinute, stacked: true,
				series: present("{{method}}", site.perMinute("reeve_erased_disks_total", "method")),
			},
		},
		{
			graph{
				title: "Time to erase", description: "95th percentile of the erases that ended in the last hour.", unit: seconds,
				series: []series{
					{"by the agent",
						site.where(`phase="erasing"`).quantile(0.95, "reeve_agent_phase_duration_seconds", rare)},
					{"by the BMC",
						site.where(`state="Releasing/ErasingDrives"`).quantile(0.95, "reeve_host_state_duration_seconds", rare)},
				},
			},
			graph{
				title: "Failed releases by reason", description: "Run reeve host explain NAME for the disk.", unit: perMinute,
				stacked: true, series: present("{{reason}}", failures.perMinute("reeve_failures_total", "reason")),
			},
		},
	}}
}
