package main

func firmware() board {
	inPhase := func(phase string) string {
		return orZero(site.where(`phase="` + phase + `"`).shared("reeve_rollout_phase"))
	}
	hosts := func(verdicts string, by ...string) string {
		return site.where(verdicts).shared("reeve_rollout_hosts", by...)
	}
	suitable := hosts(`verdict!="unsuitable"`, "baseline")
	return board{
		name: "firmware", title: "Firmware", description: "How far each baseline's roll-out has come, and what holds it up.",
		rows: []row{{"Roll-outs", []line{
			{
				number{title: "Rolling", description: "Baselines with hosts left to read or to update.", query: inPhase("rolling")},
				number{title: "Waiting", description: "Baselines whose last hosts need a tenant or an operator.",
					query: inPhase("waiting")},
				number{title: "Complete", description: "Baselines with no host left.", query: inPhase("complete")},
				number{title: "On pause", description: "Baselines that an operator has paused.", query: inPhase("paused"),
					alarm: "orange"},
				number{title: "Halted", description: "Baselines that have used up their failures. Run reeve firmware show NAME.",
					query: inPhase("halted"), alarm: "red"},
				number{title: "Hosts updating", description: "For any baseline.", query: orZero(hosts(`verdict="updating"`))},
			},
			{
				graph{
					title: "Up to date", description: "Share of a baseline's hosts, without those that cannot take its image.",
					unit:   fraction,
					series: []series{{"{{baseline}}", hosts(`verdict="up-to-date"`, "baseline") + " / (" + suitable + " > 0)"}},
				},
				graph{
					title: "Hosts that are left", description: "A host counts once for each baseline that selects it.", unit: count,
					stacked: true,
					series: present("{{baseline}}: {{verdict}}",
						hosts(`verdict!~"up-to-date|unsuitable"`, "baseline", "verdict")),
				},
			},
			{
				graph{
					title: "Unfinished roll-outs", description: "The phase of each.", unit: count, stacked: true,
					series: present("{{baseline}}: {{phase}}",
						site.where(`phase!="complete"`).shared("reeve_rollout_phase", "baseline", "phase")),
				},
				graph{
					title: "Updates by result", description: "Also those that were asked for on one host.", unit: perMinute,
					stacked: true, series: present("{{result}}", site.perMinute("reeve_firmware_updates_total", "result")),
				},
			},
		}}},
	}
}
