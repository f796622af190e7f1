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
          summary: "Hosts are past the time budget of {{ $labels.state }}: {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-host-is-stuck-in-a-state

      - alert: ReeveInstallLooping
        expr: sum by (job) (reeve_hosts_retrying{reason="looping"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts keep coming back for their script: {{ $value }}"
          runbook_url: docs/troubleshooting.md#an-install-loops

      - alert: ReeveHostNotBooting
        expr: sum by (job) (reeve_hosts_retrying{reason="no-boot-request"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Restarted hosts do not ask for their script: {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-host-never-asks-for-its-script

      - alert: ReeveProvisioningFailed
        expr: sum by (job, reason) (increase(reeve_failures_total{cause="ProvisioningFailed", reason!="aborted"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Installs have failed with {{ $labels.reason }}"
          runbook_url: docs/troubleshooting.md#an-install-has-failed

      - alert: ReeveProvisioningFailingWidely
        expr: |
          sum by (job) (increase(reeve_failures_total{cause="ProvisioningFailed", reason!="aborted"}[30m])) >= 5
            > sum by (job) (increase(reeve_completions_total[30m]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "More installs fail than succeed"
          runbook_url: docs/troubleshooting.md#many-installs-fail-at-once

      - alert: ReeveHostFailed
        expr: sum by (job, cause) (reeve_hosts_failed{cause!="ProvisioningFailed"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts wait for an operator after {{ $labels.cause }}: {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-host-is-failed

  - name: reeve-power
    rules:
      - alert: ReevePowerFlapping
        expr: sum by (job) (increase(reeve_power_flaps_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Something other than Reeve keeps switching a host"
          runbook_url: docs/troubleshooting.md#power-keeps-going-on-and-off

      - alert: ReevePowerNotHeld
        expr: sum by (job) (reeve_hosts_with_power_problem and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts cannot be kept at their desired power state: {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-host-does-not-reach-its-desired-power-state

      - alert: ReeveBMCUnreachable
        expr: sum by (job, kind) (reeve_hosts_with_bmc_problem{kind!="credentials"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Hosts whose BMC cannot be read ({{ $labels.kind }}): {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-bmc-is-unreachable

      - alert: ReeveBMCRefusesCredentials
        expr: sum by (job) (reeve_hosts_with_bmc_problem{kind="credentials"} and on (job, instance) reeve_lease_valid == 1) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Hosts whose BMC refuses the login: {{ $value }}"
          runbook_url: docs/troubleshooting.md#a-bmc-refuses-the-credentials

      - alert: ReeveSitePaused
        expr: max by (job) (reeve_site_paused and on (job, instance) reeve_lease_valid == 1) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The site has been paused for half an hour"
          runbook_url: docs/troubleshooting.md#nothing-happens-on-any-host

  - name: reeve-nodes
    rules:
      - alert: ReeveNodeDown
        expr: up{job=~"reeve.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"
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
          summary: "Only {{ $value }} of 256 shards are served"
          runbook_url: docs/troubleshooting.md#some-hosts-are-not-served

      - alert: ReeveDatabaseUnreachable
        expr: reeve_lease_valid == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no lease and serves no host"
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveDatabaseErrors
        expr: |
          rate(reeve_commit_errors_total[2m]) > 0 or rate(reeve_reservation_errors_total[2m]) > 0
            or rate(reeve_lease_renewal_failures_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps getting errors from PostgreSQL"
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveCommitsFailing
        # A node without a lease has an alert of its own.
        expr: reeve_commits_failing == 1 and on (job, instance) reeve_lease_valid == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store changes ({{ $labels.kind }})"
          runbook_url: docs/troubleshooting.md#commits-fail

      - alert: ReeveDatabaseDiskFull
        expr: max by (job) (reeve_database_disk_full) == 1
        labels: {severity: critical}
        annotations:
          summary: "The database's disk is full"
          runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full

      - alert: ReeveDatabaseDiskLow
        expr: reeve_database_disk_available_bytes and reeve_database_disk_low == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The private database's disk has {{ $value | humanize1024 }}B left"
          runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full

      - alert: ReeveDatabaseNotDurable
        # Without full_page_writes a database is still safe on some file systems, so that is only a site warning.
        expr: max by (job) (reeve_database_safeguard_off{setting="fsync"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL runs without fsync"
          runbook_url: docs/troubleshooting.md#the-database-is-not-durable

      - alert: ReeveDatabaseSlow
        expr: histogram_quantile(0.9, rate(reeve_commit_duration_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in ten commits of {{ $labels.instance }} takes over a second"
          runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

      - alert: ReeveDatabaseRewound
        expr: max by (job) (reeve_database_rewound and on (job, instance) reeve_lease_valid == 1) == 1
        labels: {severity: critical}
        annotations:
          summary: "The database has lost commits, and the site is paused"
          runbook_url: docs/troubleshooting.md#the-database-has-lost-changes

      - alert: ReeveClockStepped
        expr: increase(reeve_clock_steps_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has seen the {{ $labels.clock }}'s clock jump"
          runbook_url: docs/troubleshooting.md#a-clock-is-wrong

      - alert: ReeveClockSkew
        expr: abs(reeve_clock_skew_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is {{ $value | humanizeDuration }} from the database's"
          runbook_url: docs/troubleshooting.md#a-clock-is-wrong

      - alert: ReeveActorRestarts
        expr: increase(reeve_actor_restarts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A host actor panicked on {{ $labels.instance }}"
          runbook_url: docs/troubleshooting.md#actors-restart

      - alert: ReeveOverloaded
        expr: sum by (job, instance, reason) (rate(reeve_actor_refusals_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps turning requests away ({{ $labels.reason }})"
          runbook_url: docs/troubleshooting.md#requests-get-503

  # Every node reads these gauges from the database, so they go on through a change of leader.
  - name: reeve-webhooks
    rules:
      - alert: ReeveWebhookFailing
        expr: max by (job, webhook) (reeve_webhook_failing_seconds and on (job, instance) reeve_lease_valid == 1) > 300
        labels: {severity: warning}
        annotations:
          summary: "The receiver of webhook {{ $labels.webhook }} has taken no message for {{ $value | humanizeDuration }}"
          runbook_url: docs/webhooks.md#when-a-receiver-fails

      - alert: ReeveWebhookBehind
        expr: |
          max by (job, webhook) (reeve_webhook_lag_seconds and on (job, instance) reeve_lease_valid == 1) > 900
            and max by (job, webhook) (reeve_webhook_failing_seconds and on (job, instance) reeve_lease_valid == 1) <= 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Webhook {{ $labels.webhook }} is {{ $value | humanizeDuration }} behind"
          runbook_url: docs/webhooks.md#when-a-receiver-fails
