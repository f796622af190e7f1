# promtool test rules alerts_test.yaml
# A check without exp_alerts expects silence.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: stuck hosts add up over the nodes, but for one that has lost its lease
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="c"}', values: 0x60}
      - {series: 'reeve_hosts_overdue{job="reeve", instance="a", state="Reprovisioning/PowerDown"}', values: 0x4 1x4 0x9}
      - {series: 'reeve_hosts_overdue{job="reeve", instance="b", state="Reprovisioning/PowerDown"}', values: 0x4 2x4 0x9}
      - {series: 'reeve_hosts_overdue{job="reeve", instance="c", state="Reprovisioning/PowerDown"}', values: 2x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: ReeveHostStuck}
      - eval_time: 6m
        alertname: ReeveHostStuck
        exp_alerts:
          - exp_labels: {job: reeve, state: Reprovisioning/PowerDown, severity: warning}
            exp_annotations:
              summary: "Hosts are past the time budget of Reprovisioning/PowerDown: 3"
              runbook_url: docs/troubleshooting.md#a-host-is-stuck-in-a-state
      - {eval_time: 10m, alertname: ReeveHostStuck}

  - name: a stuck host that moves to another node stays one alert
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x60}
      - {series: 'reeve_hosts_overdue{job="reeve", instance="a", state="Reprovisioning/PowerDown"}', values: 1x4 0x9}
      - {series: 'reeve_hosts_overdue{job="reeve", instance="b", state="Reprovisioning/PowerDown"}', values: 0x4 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: ReeveHostStuck
        exp_alerts:
          - exp_labels: {job: reeve, state: Reprovisioning/PowerDown, severity: warning}
            exp_annotations:
              summary: "Hosts are past the time budget of Reprovisioning/PowerDown: 1"
              runbook_url: docs/troubleshooting.md#a-host-is-stuck-in-a-state

  - name: installs that go round alert before they fail
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_hosts_retrying{job="reeve", instance="a", reason="looping"}', values: 0 0 1x9}
      - {series: 'reeve_hosts_retrying{job="reeve", instance="a", reason="no-boot-request"}', values: 0x14 2x9}
    alert_rule_test:
      - {eval_time: 2m, alertname: ReeveInstallLooping}
      - eval_time: 3m
        alertname: ReeveInstallLooping
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts keep coming back for their script: 1"
              runbook_url: docs/troubleshooting.md#an-install-loops
      - {eval_time: 3m, alertname: ReeveHostNotBooting}
      - eval_time: 16m
        alertname: ReeveHostNotBooting
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Restarted hosts do not ask for their script: 2"
              runbook_url: docs/troubleshooting.md#a-host-never-asks-for-its-script

  - name: one failed install alerts, and an abort or a node's restart does not
    interval: 1m
    input_series:
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ProvisioningFailed", reason="serve-budget"}', values: 0x4 1x40}
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ProvisioningFailed", reason="aborted"}', values: 0 1x40}
      - {series: 'reeve_failures_total{job="reeve", instance="b", cause="ProvisioningFailed", reason="deadline"}', values: 7 7 0x40}
      - {series: 'reeve_completions_total{job="reeve", instance="a", evidence="phone-home"}', values: 0x40}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveProvisioningFailed}
      - eval_time: 5m
        alertname: ReeveProvisioningFailed
        exp_alerts:
          - exp_labels: {job: reeve, reason: serve-budget, severity: warning}
            exp_annotations:
              summary: "Installs have failed with serve-budget"
              runbook_url: docs/troubleshooting.md#an-install-has-failed
      - {eval_time: 10m, alertname: ReeveProvisioningFailingWidely}
      - {eval_time: 25m, alertname: ReeveProvisioningFailed}

  - name: failures are critical while they outnumber the completions of all nodes
    interval: 1m
    input_series:
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ProvisioningFailed", reason="serve-budget"}', values: 0+1x30}
      - {series: 'reeve_completions_total{job="reeve", instance="a", evidence="phone-home"}', values: 0x30}
      - {series: 'reeve_completions_total{job="reeve", instance="b", evidence="phone-home"}', values: 0x10 50x20}
    alert_rule_test:
      - eval_time: 8m
        alertname: ReeveProvisioningFailingWidely
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "More installs fail than succeed"
              runbook_url: docs/troubleshooting.md#many-installs-fail-at-once
      - {eval_time: 12m, alertname: ReeveProvisioningFailingWidely}

  - name: a failed host alerts unless it is its tenant's to mend
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_hosts_failed{job="reeve", instance="a", cause="ProvisioningFailed"}', values: 4x9}
      - {series: 'reeve_hosts_failed{job="reeve", instance="a", cause="ReleaseFailed"}', values: 0x4 1x4}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveHostFailed}
      - eval_time: 6m
        alertname: ReeveHostFailed
        exp_alerts:
          - exp_labels: {job: reeve, cause: ReleaseFailed, severity: warning}
            exp_annotations:
              summary: "Hosts wait for an operator after ReleaseFailed: 1"
              runbook_url: docs/troubleshooting.md#a-host-is-failed

  - name: the first flap alerts, and many single drifts do not
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_power_drifts_total{job="reeve", instance="a"}', values: 0+100x60}
      - {series: 'reeve_power_flaps_total{job="reeve", instance="a"}', values: 0x6 1x50}
      - {series: 'reeve_hosts_with_power_problem{job="reeve", instance="a"}', values: 0x9 1x9}
    alert_rule_test:
      - {eval_time: 6m, alertname: ReevePowerFlapping}
      - eval_time: 7m
        alertname: ReevePowerFlapping
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Something other than Reeve keeps switching a host"
              runbook_url: docs/troubleshooting.md#power-keeps-going-on-and-off
      - {eval_time: 40m, alertname: ReevePowerFlapping}
      - {eval_time: 9m, alertname: ReevePowerNotHeld}
      - eval_time: 11m
        alertname: ReevePowerNotHeld
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts cannot be kept at their desired power state: 1"
              runbook_url: docs/troubleshooting.md#a-host-does-not-reach-its-desired-power-state

  - name: a BMC may restart without an alert, and wrong credentials alert at once
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_hosts_with_bmc_problem{job="reeve", instance="a", kind="temporary"}', values: 1x3 0x5 3x9}
      - {series: 'reeve_hosts_with_bmc_problem{job="reeve", instance="a", kind="credentials"}', values: 0 1x30}
    alert_rule_test:
      - {eval_time: 6m, alertname: ReeveBMCUnreachable}
      - eval_time: 15m
        alertname: ReeveBMCUnreachable
        exp_alerts:
          - exp_labels: {job: reeve, kind: temporary, severity: warning}
            exp_annotations:
              summary: "Hosts whose BMC cannot be read (temporary): 3"
              runbook_url: docs/troubleshooting.md#a-bmc-is-unreachable
      - {eval_time: 1m, alertname: ReeveBMCRefusesCredentials}
      - eval_time: 2m
        alertname: ReeveBMCRefusesCredentials
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts whose BMC refuses the login: 1"
              runbook_url: docs/troubleshooting.md#a-bmc-refuses-the-credentials

  - name: a forgotten pause is one alert for all nodes
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x60}
      - {series: 'reeve_site_paused{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_site_paused{job="reeve", instance="b"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 29m, alertname: ReeveSitePaused}
      - eval_time: 30m
        alertname: ReeveSitePaused
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "The site has been paused for half an hour"
              runbook_url: docs/troubleshooting.md#nothing-happens-on-any-host

  - name: a database that has lost commits alerts at once, until the resume
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x20}
      - {series: 'reeve_database_rewound{job="reeve", instance="a"}', values: 0x4 1x4 0x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveDatabaseRewound}
      - eval_time: 5m
        alertname: ReeveDatabaseRewound
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "The database has lost commits, and the site is paused"
              runbook_url: docs/troubleshooting.md#the-database-has-lost-changes
      - {eval_time: 11m, alertname: ReeveDatabaseRewound}

  - name: a clock that steps back, and stays behind
    interval: 1m
    input_series:
      - {series: 'reeve_clock_steps_total{job="reeve", instance="a", clock="node"}', values: 0x4 1x80}
      - {series: 'reeve_clock_skew_seconds{job="reeve", instance="a"}', values: 0x4 -1200x80}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveClockStepped}
      - eval_time: 5m
        alertname: ReeveClockStepped
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, clock: node, severity: warning}
            exp_annotations:
              summary: "a has seen the node's clock jump"
              runbook_url: docs/troubleshooting.md#a-clock-is-wrong
      - {eval_time: 70m, alertname: ReeveClockStepped}
      - {eval_time: 9m, alertname: ReeveClockSkew}
      - eval_time: 10m
        alertname: ReeveClockSkew
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "The clock of a is 20m 0s from the database's"
              runbook_url: docs/troubleshooting.md#a-clock-is-wrong

  - name: a node whose shards were taken over is no emergency
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'up{job="reeve", instance="a"}', values: 1x20}
      - {series: 'up{job="reeve", instance="b"}', values: 1 0x20}
      - {series: 'reeve_shards_owned{job="reeve", instance="a"}', values: 128 128 256x20}
    alert_rule_test:
      - {eval_time: 2m, alertname: ReeveNodeDown}
      - eval_time: 3m
        alertname: ReeveNodeDown
        exp_alerts:
          - exp_labels: {job: reeve, instance: b, severity: warning}
            exp_annotations:
              summary: "b cannot be scraped"
              runbook_url: docs/troubleshooting.md#a-node-is-down
      - {eval_time: 5m, alertname: ReeveHostsUnserved}

  - name: a site with no node left is
    interval: 1m
    input_series:
      - {series: 'up{job="reeve", instance="a"}', values: 0x20}
    alert_rule_test:
      - eval_time: 2m
        alertname: ReeveHostsUnserved
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "Only 0 of 256 shards are served"
              runbook_url: docs/troubleshooting.md#some-hosts-are-not-served

  - name: the database goes away
    interval: 1m
    input_series:
      - {series: 'up{job="reeve", instance="a"}', values: 1x20}
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x4 0x9}
      - {series: 'reeve_shards_owned{job="reeve", instance="a"}', values: 256x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: ReeveDatabaseUnreachable}
      - eval_time: 6m
        alertname: ReeveDatabaseUnreachable
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: critical}
            exp_annotations:
              summary: "a has no lease and serves no host"
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow
      - eval_time: 7m
        alertname: ReeveHostsUnserved
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "Only 0 of 256 shards are served"
              runbook_url: docs/troubleshooting.md#some-hosts-are-not-served

  - name: database errors alert when they go on
    interval: 1m
    input_series:
      - {series: 'reeve_commit_errors_total{job="reeve", instance="a"}', values: 0 9x20}
      - {series: 'reeve_commit_errors_total{job="reeve", instance="b"}', values: 0+2x20}
      - {series: 'reeve_lease_renewal_failures_total{job="reeve", instance="b"}', values: 0+1x20}
      - {series: 'reeve_reservation_errors_total{job="reeve", instance="c"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveDatabaseErrors}
      - eval_time: 7m
        alertname: ReeveDatabaseErrors
        exp_alerts:
          - exp_labels: {job: reeve, instance: b, severity: warning}
            exp_annotations:
              summary: "b keeps getting errors from PostgreSQL"
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow
          - exp_labels: {job: reeve, instance: c, severity: warning}
            exp_annotations:
              summary: "c keeps getting errors from PostgreSQL"
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

  - name: failing commits alert on a node that looks ready, and one that soon passes does not
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x20}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 0x20}
      - {series: 'reeve_commits_failing{job="reeve", instance="a", kind="turn"}', values: 0 1 0 0 0 1x4 0x10}
      - {series: 'reeve_commits_failing{job="reeve", instance="b", kind="renewal"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 1m, alertname: ReeveCommitsFailing}
      - {eval_time: 6m, alertname: ReeveCommitsFailing}
      - eval_time: 7m
        alertname: ReeveCommitsFailing
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, kind: turn, severity: critical}
            exp_annotations:
              summary: "a cannot store changes (turn)"
              runbook_url: docs/troubleshooting.md#commits-fail
      - {eval_time: 10m, alertname: ReeveCommitsFailing}

  - name: a disk fills, and is then cleared
    interval: 1m
    input_series:
      - {series: 'reeve_database_disk_available_bytes{job="reeve", instance="a"}', values: 9e9x4 2147483648x9 0x4 9e9x9}
      - {series: 'reeve_database_disk_low{job="reeve", instance="a"}', values: 0x4 1x14 0x9}
      - {series: 'reeve_database_disk_full{job="reeve", instance="a"}', values: 0x14 1x4 0x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: ReeveDatabaseDiskLow}
      - eval_time: 10m
        alertname: ReeveDatabaseDiskLow
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "The private database's disk has 2GiB left"
              runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full
      - {eval_time: 14m, alertname: ReeveDatabaseDiskFull}
      - eval_time: 15m
        alertname: ReeveDatabaseDiskFull
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "The database's disk is full"
              runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full
      - {eval_time: 20m, alertname: ReeveDatabaseDiskLow}
      - {eval_time: 20m, alertname: ReeveDatabaseDiskFull}

  - name: a server without fsync alerts once for the site
    interval: 1m
    input_series:
      - {series: 'reeve_database_safeguard_off{job="reeve", instance="a", setting="fsync"}', values: 1x9 0x9}
      - {series: 'reeve_database_safeguard_off{job="reeve", instance="b", setting="fsync"}', values: 1x9 0x9}
      - {series: 'reeve_database_safeguard_off{job="reeve", instance="a", setting="full_page_writes"}', values: 1x20}
    alert_rule_test:
      - eval_time: 5m
        alertname: ReeveDatabaseNotDurable
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "PostgreSQL runs without fsync"
              runbook_url: docs/troubleshooting.md#the-database-is-not-durable
      - {eval_time: 10m, alertname: ReeveDatabaseNotDurable}

  - name: a fast node does not hide a slow one
    interval: 1m
    input_series:
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="a", le="0.5"}', values: 0+9000x20}
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="a", le="2"}', values: 0+9000x20}
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="a", le="+Inf"}', values: 0+9000x20}
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="b", le="0.5"}', values: 0x20}
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="b", le="2"}', values: 0+10x20}
      - {series: 'reeve_commit_duration_seconds_bucket{job="reeve", instance="b", le="+Inf"}', values: 0+10x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: ReeveDatabaseSlow}
      - eval_time: 12m
        alertname: ReeveDatabaseSlow
        exp_alerts:
          - exp_labels: {job: reeve, instance: b, severity: warning}
            exp_annotations:
              summary: "One in ten commits of b takes over a second"
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow

  - name: one panic alerts
    interval: 1m
    input_series:
      - {series: 'reeve_actor_restarts_total{job="reeve", instance="a"}', values: 0x4 1x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveActorRestarts}
      - eval_time: 5m
        alertname: ReeveActorRestarts
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "A host actor panicked on a"
              runbook_url: docs/troubleshooting.md#actors-restart
      - {eval_time: 25m, alertname: ReeveActorRestarts}

  - name: refusals alert when they go on
    interval: 1m
    input_series:
      - {series: 'reeve_actor_refusals_total{job="reeve", instance="a", reason="host-limit"}', values: 0 500x20}
      - {series: 'reeve_actor_refusals_total{job="reeve", instance="a", reason="node-limit"}', values: 0+50x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveOverloaded}
      - eval_time: 7m
        alertname: ReeveOverloaded
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, reason: node-limit, severity: warning}
            exp_annotations:
              summary: "a keeps turning requests away (node-limit)"
              runbook_url: docs/troubleshooting.md#requests-get-503

  - name: a dead receiver alerts once, through the loss of a node, until its webhook is deleted
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x7 0x30}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x37}
      - {series: 'reeve_webhook_failing_seconds{job="reeve", instance="a", webhook="dead"}', values: 0+60x7 420x30}
      - {series: 'reeve_webhook_failing_seconds{job="reeve", instance="b", webhook="dead"}', values: 0+60x25 stale}
      - {series: 'reeve_webhook_lag_seconds{job="reeve", instance="b", webhook="dead"}', values: 0+60x25 stale}
      - {series: 'reeve_webhook_failing_seconds{job="reeve", instance="b", webhook="slow"}', values: 1x37}
      - {series: 'reeve_webhook_lag_seconds{job="reeve", instance="b", webhook="slow"}', values: 0+60x37}
    alert_rule_test:
      - {eval_time: 5m, alertname: ReeveWebhookFailing}
      - eval_time: 6m
        alertname: ReeveWebhookFailing
        exp_alerts:
          - exp_labels: {job: reeve, webhook: dead, severity: warning}
            exp_annotations:
              summary: "The receiver of webhook dead has taken no message for 6m 0s"
              runbook_url: docs/webhooks.md#when-a-receiver-fails
      - eval_time: 9m
        alertname: ReeveWebhookFailing
        exp_alerts:
          - exp_labels: {job: reeve, webhook: dead, severity: warning}
            exp_annotations:
              summary: "The receiver of webhook dead has taken no message for 9m 0s"
              runbook_url: docs/webhooks.md#when-a-receiver-fails
      - {eval_time: 27m, alertname: ReeveWebhookFailing}
      - {eval_time: 20m, alertname: ReeveWebhookBehind}
      - eval_time: 22m
        alertname: ReeveWebhookBehind
        exp_alerts:
          - exp_labels: {job: reeve, webhook: slow, severity: warning}
            exp_annotations:
              summary: "Webhook slow is 22m 0s behind"
              runbook_url: docs/webhooks.md#when-a-receiver-fails
