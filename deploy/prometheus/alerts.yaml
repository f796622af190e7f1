# Alerts for Reeve; alerts_test.yaml tests them. A job is a site.
#
# Hosts are counted only on nodes that hold a lease, because a node that is cut off from the
# database goes on reporting the hosts that others have taken over.
groups:
  - name: reeve-hosts
    rules:
      - alert: ReeveHostStuck
        expr: sum by (job, state) (reeve_hosts_overdue and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts are past the time budget of {{ $labels.state }}: {{ $value }}. Run `reeve host list --state {{ $labels.state }}`."
          runbook_url: docs/troubleshooting.md#a-host-is-stuck-in-a-state

      - alert: ReeveInstallLooping
        expr: sum by (job) (reeve_hosts_retrying{reason="looping"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts keep coming back for their script: {{ $value }}. Run `reeve host list --workflow provisioning`, and `reeve host explain NAME`."
          runbook_url: docs/troubleshooting.md#an-install-loops

      - alert: ReeveHostNotBooting
        expr: sum by (job) (reeve_hosts_retrying{reason="no-boot-request"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Restarted hosts do not ask for their script: {{ $value }}. Run `reeve host unknown`, and `reeve host explain NAME`."
          runbook_url: docs/troubleshooting.md#a-host-never-asks-for-its-script

      - alert: ReeveProvisioningFailed
        expr: sum by (job, reason) (increase(reeve_failures_total{cause="ProvisioningFailed", reason!="aborted"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Installs have failed with {{ $labels.reason }}. Run `reeve host list --state Failed`."
          runbook_url: docs/troubleshooting.md#an-install-has-failed

      - alert: ReeveProvisioningFailingWidely
        expr: |
          sum by (job) (increase(reeve_failures_total{cause="ProvisioningFailed", reason!="aborted"}[30m])) >= 5
            > sum by (job) (increase(reeve_completions_total[30m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "More installs fail than succeed. Run `reeve host list --state Failed -o wide`."
          runbook_url: docs/troubleshooting.md#many-installs-fail-at-once

      - alert: ReeveHostFailed
        expr: sum by (job, cause) (reeve_hosts_failed{cause!="ProvisioningFailed"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts wait for an operator after {{ $labels.cause }}: {{ $value }}. Run `reeve host list --state Failed`."
          runbook_url: docs/troubleshooting.md#a-host-is-failed

      - alert: ReeveHostBlocked
        # The two codes that are left out have alerts of their own.
        expr: |
          sum by (job, code) (
            reeve_hosts_with_condition{blocking="true", code!~"bmc-unreachable|bmc-credentials"}
            and on (job, instance) reeve_lease_valid == 1
          ) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Hosts are kept from orders by {{ $labels.code }}: {{ $value }}. Run `reeve host list --problem`."
          runbook_url: docs/monitoring.md#hosts-are-blocked-or-locked

      - alert: ReeveHostLocked
        expr: sum by (job) (reeve_hosts_locked and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "For a day there has always been a locked host. Locked now: {{ $value }}. Run `reeve host list -o wide`, and look for the token operator."
          runbook_url: docs/monitoring.md#hosts-are-blocked-or-locked

  - name: reeve-agent
    rules:
      - alert: ReeveAgentOutdated
        expr: sum by (job) (increase(reeve_failures_total{reason="agent-version"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "The agent's boot files are those of another version. Run `reeve agent build` on each node."
          runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow

      - alert: ReeveAgentFailing
        expr: |
          sum by (job, purpose) (increase(reeve_agent_jobs_ended_total{result!="done"}[30m])) >= 5
            > sum by (job, purpose) (increase(reeve_agent_jobs_ended_total{result="done"}[30m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The agent's {{ $labels.purpose }} jobs fail or are retried more often than they succeed. Run `reeve host list`, and `reeve host events NAME`."
          runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow

      - alert: ReeveAgentPhaseStalled
        # An erase may rightly take days. One that stands still is overdue, and raises ReeveHostStuck.
        expr: |
          sum by (job, purpose, phase) (reeve_agent_jobs{phase!="erasing"} and on (job, instance) reeve_lease_valid == 1) > 0
            unless sum by (job, purpose, phase) (increase(reeve_agent_phase_duration_seconds_count[5m])) > 0
            unless on (job) reeve_site_paused == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "No {{ $labels.purpose }} job has got past {{ $labels.phase }} for half an hour. Hosts in it: {{ $value }}. Run `reeve host list`, and `reeve host console NAME --log`."
          runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow

      - alert: ReeveImageWritesSlow
        expr: |
          histogram_quantile(0.5, sum by (job, le) (rate(reeve_agent_write_speed_bytes_per_second_bucket[1h])))
            < 8 * 1024 * 1024
            and sum by (job) (increase(reeve_agent_write_speed_bytes_per_second_count[1h])) >= 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Half of the images are written at under {{ $value | humanize1024 }}B/s. Run `reeve image list`, and time a download from the boot network."
          runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow

      - alert: ReeveErasesFailingWidely
        expr: |
          sum by (job) (increase(reeve_failures_total{cause="ReleaseFailed", reason!="aborted"}[1h])) >= 3
            > sum by (job) (increase(reeve_erases_total{method!="mark-clean"}[1h]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "More releases fail than hosts are erased. Run `reeve host list --state Failed -o wide`."
          runbook_url: docs/monitoring.md#erases-fail

  # Every node reads these gauges from the database, so the rules take their maximum.
  - name: reeve-pools-and-roll-outs
    rules:
      - alert: ReevePoolExhausted
        # A pool that is meant to be full falls silent after a day.
        expr: |
          max by (job, pool) (
            reeve_pool_hosts{availability="free", pool!="(other)"} and on (job, instance) reeve_lease_valid == 1
          ) == 0
            and max by (job, pool) (max_over_time(reeve_pool_hosts{availability="free"}[1d])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} has no free host left. Run `reeve host list --pool {{ $labels.pool }}`."
          runbook_url: docs/monitoring.md#a-pool-has-no-free-host

      - alert: ReeveRolloutHalted
        expr: |
          max by (job, baseline) (reeve_rollout_phase{phase="halted"} and on (job, instance) reeve_lease_valid == 1) == 1
        labels: {severity: warning}
        annotations:
          summary: "The roll-out of {{ $labels.baseline }} has halted. Run `reeve firmware show {{ $labels.baseline }}`."
          runbook_url: docs/monitoring.md#a-roll-out-has-stopped

      - alert: ReeveRolloutStalled
        expr: |
          max by (job, baseline) (reeve_rollout_phase{phase="rolling"} and on (job, instance) reeve_lease_valid == 1) == 1
            and max by (job, baseline) (reeve_rollout_hosts{verdict="updating"} and on (job, instance) reeve_lease_valid == 1) == 0
            unless on (job) reeve_site_paused == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "The roll-out of {{ $labels.baseline }} has updated no host for two hours. Run `reeve firmware show {{ $labels.baseline }}`."
          runbook_url: docs/monitoring.md#a-roll-out-has-stopped

  - name: reeve-consoles
    rules:
      - alert: ReeveConsoleUnreachable
        expr: sum by (job) (reeve_console_unreachable_hosts and on (job, instance) reeve_lease_valid == 1) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Hosts whose serial console cannot be reached: {{ $value }}. Run `journalctl -u reeve --grep 'serial console'` on each node."
          runbook_url: docs/monitoring.md#serial-consoles-are-not-recorded

      - alert: ReeveConsoleSessionsHigh
        # From seven eighths on, further attempts are not recorded.
        expr: reeve_console_sessions / reeve_console_max_sessions > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its serial sessions in use. Run `systemctl show reeve -p LimitNOFILE` there."
          runbook_url: docs/monitoring.md#serial-consoles-are-not-recorded

  - name: reeve-power
    rules:
      - alert: ReevePowerFlapping
        expr: sum by (job) (increase(reeve_power_flaps_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Something other than Reeve keeps switching a host. Run `journalctl -u reeve --grep 'power is flapping'` on each node."
          runbook_url: docs/troubleshooting.md#power-keeps-going-on-and-off

      - alert: ReevePowerNotHeld
        expr: sum by (job) (reeve_hosts_with_power_problem and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts cannot be kept at their desired power state: {{ $value }}. Run `reeve host list --problem`."
          runbook_url: docs/troubleshooting.md#a-host-does-not-reach-its-desired-power-state

      - alert: ReeveBMCUnreachable
        expr: sum by (job, kind) (reeve_hosts_with_bmc_problem{kind!="credentials"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Hosts whose BMC cannot be read ({{ $labels.kind }}): {{ $value }}. Run `reeve host list --problem`."
          runbook_url: docs/troubleshooting.md#a-bmc-is-unreachable

      - alert: ReeveBMCRefusesCredentials
        expr: sum by (job) (reeve_hosts_with_bmc_problem{kind="credentials"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts whose BMC refuses the login: {{ $value }}. Run `reeve host list --problem`."
          runbook_url: docs/troubleshooting.md#a-bmc-refuses-the-credentials

      - alert: ReeveSitePaused
        expr: max by (job) (reeve_site_paused and on (job, instance) reeve_lease_valid == 1) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The site has been paused for half an hour. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#nothing-happens-on-any-host

  - name: reeve-nodes
    rules:
      - alert: ReeveNodeDown
        expr: up{job=~"reeve.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Run `reeve node list`."
          runbook_url: docs/troubleshooting.md#a-node-is-down

      - alert: ReeveHostsUnserved
        expr: |
          (
            sum by (job) (reeve_shards_owned and on (job, instance) reeve_lease_valid == 1)
            or 0 * count by (job) (up{job=~"reeve.*"})
          ) < 256
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Only {{ $value }} of 256 shards are served. Run `reeve node list`."
          runbook_url: docs/troubleshooting.md#some-hosts-are-not-served

      - alert: ReeveDatabaseUnreachable
        expr: reeve_lease_valid == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no lease and serves no host. Run `journalctl -u reeve` there."
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveDatabaseErrors
        expr: |
          rate(reeve_commit_errors_total[2m]) > 0 or rate(reeve_reservation_errors_total[2m]) > 0
            or rate(reeve_lease_renewal_failures_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps getting errors from PostgreSQL. Run `journalctl -u reeve` there."
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveCommitsFailing
        # A node without a lease has an alert of its own.
        expr: reeve_commits_failing == 1 and on (job, instance) reeve_lease_valid == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store changes ({{ $labels.kind }}). Run `reeve site status` there."
          runbook_url: docs/troubleshooting.md#commits-fail

      - alert: ReeveDatabaseDiskFull
        expr: max by (job) (reeve_database_disk_full) == 1
        labels: {severity: critical}
        annotations:
          summary: "The database's disk is full. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full

      - alert: ReeveDatabaseDiskLow
        expr: reeve_database_disk_available_bytes and reeve_database_disk_low == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The private database's disk has {{ $value | humanize1024 }}B left. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full

      - alert: ReeveDatabaseNotDurable
        # Without full_page_writes a database is still safe on some file systems, so that is only a site warning.
        expr: max by (job) (reeve_database_safeguard_off{setting="fsync"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL runs without fsync. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#the-database-is-not-durable

      - alert: ReeveDatabaseSlow
        expr: histogram_quantile(0.9, rate(reeve_commit_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in ten commits of {{ $labels.instance }} takes over a second. Run `vmstat 1` on the database's machine."
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveDatabaseRewound
        expr: max by (job) (reeve_database_rewound and on (job, instance) reeve_lease_valid == 1) == 1
        labels: {severity: critical}
        annotations:
          summary: "The database has lost commits, and the site is paused. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#the-database-has-lost-changes

      - alert: ReeveClockStepped
        expr: increase(reeve_clock_steps_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has seen the {{ $labels.clock }}'s clock jump. Run `reeve site status`."
          runbook_url: docs/troubleshooting.md#a-clock-is-wrong

      - alert: ReeveClockSkew
        expr: abs(reeve_clock_skew_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is {{ $value | humanizeDuration }} from the database's. Run `timedatectl` on both machines."
          runbook_url: docs/troubleshooting.md#a-clock-is-wrong

      - alert: ReeveActorRestarts
        expr: increase(reeve_actor_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A host actor panicked on {{ $labels.instance }}. Run `journalctl -u reeve --grep panic` there."
          runbook_url: docs/troubleshooting.md#actors-restart

      - alert: ReeveMailboxesBackingUp
        expr: reeve_actor_deepest_mailbox >= 16 or reeve_actor_longest_wait_seconds >= 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages pile up in front of a host on {{ $labels.instance }}. The Actors dashboard says why; for the database, run `reeve site status` there."
          runbook_url: docs/monitoring.md#a-mailbox-is-backing-up

      - alert: ReeveOverloaded
        expr: sum by (job, instance, reason) (rate(reeve_actor_refusals_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning requests away ({{ $labels.reason }}). Look at the Actors dashboard, and run `reeve node list`."
          runbook_url: docs/troubleshooting.md#requests-get-503

  # Every node reads these gauges from the database, so they go on through a change of leader.
  - name: reeve-webhooks
    rules:
      - alert: ReeveWebhookFailing
        expr: max by (job, webhook) (reeve_webhook_failing_seconds and on (job, instance) reeve_lease_valid == 1) > 300
        labels: {severity: warning}
        annotations:
          summary: "The receiver of webhook {{ $labels.webhook }} has taken no message for {{ $value | humanizeDuration }}. Run `reeve webhook show {{ $labels.webhook }}`."
          runbook_url: docs/webhooks.md#when-a-receiver-fails

      - alert: ReeveWebhookBehind
        expr: |
          max by (job, webhook) (reeve_webhook_lag_seconds and on (job, instance) reeve_lease_valid == 1) > 900
            and max by (job, webhook) (reeve_webhook_failing_seconds and on (job, instance) reeve_lease_valid == 1) <= 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Webhook {{ $labels.webhook }} is {{ $value | humanizeDuration }} behind. Run `reeve webhook show {{ $labels.webhook }}`."
          runbook_url: docs/webhooks.md#when-a-receiver-fails
