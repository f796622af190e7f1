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
              summary: "Hosts are past the time budget of Reprovisioning/PowerDown: 3. Run `reeve host list --state Reprovisioning/PowerDown`."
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
              summary: "Hosts are past the time budget of Reprovisioning/PowerDown: 1. Run `reeve host list --state Reprovisioning/PowerDown`."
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
              summary: "Hosts keep coming back for their script: 1. Run `reeve host list --workflow provisioning`, and `reeve host explain NAME`."
              runbook_url: docs/troubleshooting.md#an-install-loops
      - {eval_time: 3m, alertname: ReeveHostNotBooting}
      - eval_time: 16m
        alertname: ReeveHostNotBooting
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Restarted hosts do not ask for their script: 2. Run `reeve host unknown`, and `reeve host explain NAME`."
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
              summary: "Installs have failed with serve-budget. Run `reeve host list --state Failed`."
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
              summary: "More installs fail than succeed. Run `reeve host list --state Failed -o wide`."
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
              summary: "Hosts wait for an operator after ReleaseFailed: 1. Run `reeve host list --state Failed`."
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
              summary: "Something other than Reeve keeps switching a host. Run `journalctl -u reeve --grep 'power is flapping'` on each node."
              runbook_url: docs/troubleshooting.md#power-keeps-going-on-and-off
      - {eval_time: 40m, alertname: ReevePowerFlapping}
      - {eval_time: 9m, alertname: ReevePowerNotHeld}
      - eval_time: 11m
        alertname: ReevePowerNotHeld
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts cannot be kept at their desired power state: 1. Run `reeve host list --problem`."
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
              summary: "Hosts whose BMC cannot be read (temporary): 3. Run `reeve host list --problem`."
              runbook_url: docs/troubleshooting.md#a-bmc-is-unreachable
      - {eval_time: 1m, alertname: ReeveBMCRefusesCredentials}
      - eval_time: 2m
        alertname: ReeveBMCRefusesCredentials
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts whose BMC refuses the login: 1. Run `reeve host list --problem`."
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
              summary: "The site has been paused for half an hour. Run `reeve site status`."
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
              summary: "The database has lost commits, and the site is paused. Run `reeve site status`."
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
              summary: "a has seen the node's clock jump. Run `reeve site status`."
              runbook_url: docs/troubleshooting.md#a-clock-is-wrong
      - {eval_time: 70m, alertname: ReeveClockStepped}
      - {eval_time: 9m, alertname: ReeveClockSkew}
      - eval_time: 10m
        alertname: ReeveClockSkew
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "The clock of a is 20m 0s from the database's. Run `timedatectl` on both machines."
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
              summary: "b cannot be scraped. Run `reeve node list`."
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
              summary: "Only 0 of 256 shards are served. Run `reeve node list`."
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
              summary: "a has no lease and serves no host. Run `journalctl -u reeve` there."
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow
      - eval_time: 7m
        alertname: ReeveHostsUnserved
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "Only 0 of 256 shards are served. Run `reeve node list`."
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
              summary: "b keeps getting errors from PostgreSQL. Run `journalctl -u reeve` there."
              runbook_url: docs/troubleshooting.md#the-database-is-away-or-slow
          - exp_labels: {job: reeve, instance: c, severity: warning}
            exp_annotations:
              summary: "c keeps getting errors from PostgreSQL. Run `journalctl -u reeve` there."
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
              summary: "a cannot store changes (turn). Run `reeve site status` there."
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
              summary: "The private database's disk has 2GiB left. Run `reeve site status`."
              runbook_url: docs/troubleshooting.md#the-databases-disk-is-filling-or-full
      - {eval_time: 14m, alertname: ReeveDatabaseDiskFull}
      - eval_time: 15m
        alertname: ReeveDatabaseDiskFull
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "The database's disk is full. Run `reeve site status`."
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
              summary: "PostgreSQL runs without fsync. Run `reeve site status`."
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
              summary: "One in ten commits of b takes over a second. Run `vmstat 1` on the database's machine."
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
              summary: "A host actor panicked on a. Run `journalctl -u reeve --grep panic` there."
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
              summary: "a keeps turning requests away (node-limit). Look at the Actors dashboard, and run `reeve node list`."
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
              summary: "The receiver of webhook dead has taken no message for 6m 0s. Run `reeve webhook show dead`."
              runbook_url: docs/webhooks.md#when-a-receiver-fails
      - eval_time: 9m
        alertname: ReeveWebhookFailing
        exp_alerts:
          - exp_labels: {job: reeve, webhook: dead, severity: warning}
            exp_annotations:
              summary: "The receiver of webhook dead has taken no message for 9m 0s. Run `reeve webhook show dead`."
              runbook_url: docs/webhooks.md#when-a-receiver-fails
      - {eval_time: 27m, alertname: ReeveWebhookFailing}
      - {eval_time: 20m, alertname: ReeveWebhookBehind}
      - eval_time: 22m
        alertname: ReeveWebhookBehind
        exp_alerts:
          - exp_labels: {job: reeve, webhook: slow, severity: warning}
            exp_annotations:
              summary: "Webhook slow is 22m 0s behind. Run `reeve webhook show slow`."
              runbook_url: docs/webhooks.md#when-a-receiver-fails

  - name: a condition alerts if it blocks, lasts and has no alert of its own
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="c"}', values: 0x60}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="a", blocking="true", code="hardware-lost"}', values: 1x40 0x20}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="b", blocking="true", code="hardware-lost"}', values: 1x40 0x20}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="c", blocking="true", code="hardware-lost"}', values: 1x60}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="a", blocking="true", code="bmc-task"}', values: 1x20 0x40}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="a", blocking="true", code="bmc-unreachable"}', values: 1x60}
      - {series: 'reeve_hosts_with_condition{job="reeve", instance="a", blocking="false", code="no-boot-override"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 29m, alertname: ReeveHostBlocked}
      - eval_time: 30m
        alertname: ReeveHostBlocked
        exp_alerts:
          - exp_labels: {job: reeve, code: hardware-lost, severity: warning}
            exp_annotations:
              summary: "Hosts are kept from orders by hardware-lost: 2. Run `reeve host list --problem`."
              runbook_url: docs/monitoring.md#hosts-are-blocked-or-locked
      - {eval_time: 42m, alertname: ReeveHostBlocked}

  - name: a lock alerts after a day, and a shorter one does not
    interval: 4m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x420}
      - {series: 'reeve_hosts_locked{job="reeve", instance="a"}', values: 1x14 0x14 1x375 0x15}
    alert_rule_test:
      - {eval_time: 50m, alertname: ReeveHostLocked}
      - {eval_time: 25h, alertname: ReeveHostLocked}
      - eval_time: 26h
        alertname: ReeveHostLocked
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "For a day there has always been a locked host. Locked now: 1. Run `reeve host list -o wide`, and look for the token operator."
              runbook_url: docs/monitoring.md#hosts-are-blocked-or-locked
      - {eval_time: 27h30m, alertname: ReeveHostLocked}

  - name: an agent of another version alerts at its first failure
    interval: 1m
    input_series:
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ReleaseFailed", reason="agent-version"}', values: 0x4 1x40}
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ReleaseFailed", reason="erase"}', values: 0 1x40}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveAgentOutdated}
      - eval_time: 5m
        alertname: ReeveAgentOutdated
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "The agent's boot files are those of another version. Run `reeve agent build` on each node."
              runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow
      - {eval_time: 40m, alertname: ReeveAgentOutdated}

  - name: one instance's retries are no alert, and more are until other jobs succeed
    interval: 1m
    input_series:
      - {series: 'reeve_agent_jobs_ended_total{job="reeve", instance="a", purpose="image", result="retried"}', values: 0 1 2 3x11 4+1x15}
      - {series: 'reeve_agent_jobs_ended_total{job="reeve", instance="a", purpose="image", result="failed"}', values: 0x3 1x26}
      - {series: 'reeve_agent_jobs_ended_total{job="reeve", instance="b", purpose="image", result="done"}', values: 0x20 50x9}
    alert_rule_test:
      - {eval_time: 14m, alertname: ReeveAgentFailing}
      - eval_time: 18m
        alertname: ReeveAgentFailing
        exp_alerts:
          - exp_labels: {job: reeve, purpose: image, severity: warning}
            exp_annotations:
              summary: "The agent's image jobs fail or are retried more often than they succeed. Run `reeve host list`, and `reeve host events NAME`."
              runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow
      - {eval_time: 22m, alertname: ReeveAgentFailing}

  - name: a phase that no host gets past alerts, and a busy one, an erase or a pause does not
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_site_paused{job="reeve", instance="a"}', values: 0x40 1x19}
      - {series: 'reeve_agent_jobs{job="reeve", instance="a", purpose="image", phase="starting"}', values: 3x60}
      - {series: 'reeve_agent_phase_duration_seconds_count{job="reeve", instance="a", purpose="image", phase="starting"}', values: 7x60}
      - {series: 'reeve_agent_jobs{job="reeve", instance="a", purpose="image", phase="writing"}', values: 9x60}
      - {series: 'reeve_agent_phase_duration_seconds_count{job="reeve", instance="a", purpose="image", phase="writing"}', values: 0+1x60}
      - {series: 'reeve_agent_jobs{job="reeve", instance="a", purpose="erase", phase="erasing"}', values: 1x60}
    alert_rule_test:
      - {eval_time: 29m, alertname: ReeveAgentPhaseStalled}
      - eval_time: 31m
        alertname: ReeveAgentPhaseStalled
        exp_alerts:
          - exp_labels: {job: reeve, purpose: image, phase: starting, severity: warning}
            exp_annotations:
              summary: "No image job has got past starting for half an hour. Hosts in it: 3. Run `reeve host list`, and `reeve host console NAME --log`."
              runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow
      - {eval_time: 42m, alertname: ReeveAgentPhaseStalled}

  - name: two slow images are no alert, and more are until fast ones outnumber them
    interval: 1m
    input_series:
      - {series: 'reeve_agent_write_speed_bytes_per_second_bucket{job="reeve", instance="a", le="2097152"}', values: 0x60}
      - {series: 'reeve_agent_write_speed_bytes_per_second_bucket{job="reeve", instance="a", le="4194304"}', values: 0 2x19 4x39}
      - {series: 'reeve_agent_write_speed_bytes_per_second_bucket{job="reeve", instance="a", le="268435456"}', values: 0 2x19 4x19 40x19}
      - {series: 'reeve_agent_write_speed_bytes_per_second_bucket{job="reeve", instance="a", le="+Inf"}', values: 0 2x19 4x19 40x19}
      - {series: 'reeve_agent_write_speed_bytes_per_second_count{job="reeve", instance="a"}', values: 0 2x19 4x19 40x19}
    alert_rule_test:
      - {eval_time: 20m, alertname: ReeveImageWritesSlow}
      - eval_time: 32m
        alertname: ReeveImageWritesSlow
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Half of the images are written at under 3MiB/s. Run `reeve image list`, and time a download from the boot network."
              runbook_url: docs/monitoring.md#the-agent-fails-stalls-or-is-slow
      - {eval_time: 42m, alertname: ReeveImageWritesSlow}

  - name: failed releases are critical while they outnumber the erases, which marking clean is not
    interval: 1m
    input_series:
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ReleaseFailed", reason="erase"}', values: 0 2x8 4x20}
      - {series: 'reeve_failures_total{job="reeve", instance="a", cause="ReleaseFailed", reason="aborted"}', values: 0 9x29}
      - {series: 'reeve_erases_total{job="reeve", instance="a", method="mark-clean"}', values: 0 9x29}
      - {series: 'reeve_erases_total{job="reeve", instance="b", method="agent"}', values: 0x19 9x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: ReeveErasesFailingWidely}
      - eval_time: 13m
        alertname: ReeveErasesFailingWidely
        exp_alerts:
          - exp_labels: {job: reeve, severity: critical}
            exp_annotations:
              summary: "More releases fail than hosts are erased. Run `reeve host list --state Failed -o wide`."
              runbook_url: docs/monitoring.md#erases-fail
      - {eval_time: 21m, alertname: ReeveErasesFailingWidely}

  - name: a pool that runs out alerts once for all nodes, and one that is always full does not
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x60}
      - {series: 'reeve_lease_valid{job="reeve", instance="c"}', values: 0x60}
      - {series: 'reeve_pool_hosts{job="reeve", instance="a", availability="free", pool="h100"}', values: 2x4 0x24 1x9}
      - {series: 'reeve_pool_hosts{job="reeve", instance="b", availability="free", pool="h100"}', values: 2x4 0x24 1x9}
      - {series: 'reeve_pool_hosts{job="reeve", instance="c", availability="free", pool="h100"}', values: 2x40}
      - {series: 'reeve_pool_hosts{job="reeve", instance="a", availability="free", pool="full"}', values: 0x40}
      - {series: 'reeve_pool_hosts{job="reeve", instance="a", availability="free", pool="(other)"}', values: 1 0x40}
    alert_rule_test:
      - {eval_time: 19m, alertname: ReevePoolExhausted}
      - eval_time: 20m
        alertname: ReevePoolExhausted
        exp_alerts:
          - exp_labels: {job: reeve, pool: h100, severity: warning}
            exp_annotations:
              summary: "Pool h100 has no free host left. Run `reeve host list --pool h100`."
              runbook_url: docs/monitoring.md#a-pool-has-no-free-host
      - {eval_time: 31m, alertname: ReevePoolExhausted}

  - name: a halt alerts at once, until the resume
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x20}
      - {series: 'reeve_lease_valid{job="reeve", instance="b"}', values: 1x20}
      - {series: 'reeve_lease_valid{job="reeve", instance="c"}', values: 0x20}
      - {series: 'reeve_rollout_phase{job="reeve", instance="a", baseline="nic", phase="halted"}', values: 0x4 1x4 0x9}
      - {series: 'reeve_rollout_phase{job="reeve", instance="b", baseline="nic", phase="halted"}', values: 0x4 1x4 0x9}
      - {series: 'reeve_rollout_phase{job="reeve", instance="c", baseline="nic", phase="halted"}', values: 1x20}
      - {series: 'reeve_rollout_phase{job="reeve", instance="a", baseline="bios", phase="paused"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ReeveRolloutHalted}
      - eval_time: 5m
        alertname: ReeveRolloutHalted
        exp_alerts:
          - exp_labels: {job: reeve, baseline: nic, severity: warning}
            exp_annotations:
              summary: "The roll-out of nic has halted. Run `reeve firmware show nic`."
              runbook_url: docs/monitoring.md#a-roll-out-has-stopped
      - {eval_time: 11m, alertname: ReeveRolloutHalted}

  - name: a roll-out that updates nothing alerts, unless it waits for tenants or the site is paused
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x140}
      - {series: 'reeve_site_paused{job="reeve", instance="a"}', values: 0x129 1x10}
      - {series: 'reeve_rollout_phase{job="reeve", instance="a", baseline="canary", phase="rolling"}', values: 1x140}
      - {series: 'reeve_rollout_hosts{job="reeve", instance="a", baseline="canary", verdict="updating"}', values: 0x140}
      - {series: 'reeve_rollout_phase{job="reeve", instance="a", baseline="busy", phase="rolling"}', values: 1x140}
      - {series: 'reeve_rollout_hosts{job="reeve", instance="a", baseline="busy", verdict="updating"}', values: 4x140}
      - {series: 'reeve_rollout_phase{job="reeve", instance="a", baseline="tenants", phase="rolling"}', values: 0x140}
      - {series: 'reeve_rollout_hosts{job="reeve", instance="a", baseline="tenants", verdict="updating"}', values: 0x140}
    alert_rule_test:
      - {eval_time: 119m, alertname: ReeveRolloutStalled}
      - eval_time: 120m
        alertname: ReeveRolloutStalled
        exp_alerts:
          - exp_labels: {job: reeve, baseline: canary, severity: warning}
            exp_annotations:
              summary: "The roll-out of canary has updated no host for two hours. Run `reeve firmware show canary`."
              runbook_url: docs/monitoring.md#a-roll-out-has-stopped
      - {eval_time: 131m, alertname: ReeveRolloutStalled}

  - name: a console may be away while its host restarts, and a node may be busy for a moment
    interval: 1m
    input_series:
      - {series: 'reeve_lease_valid{job="reeve", instance="a"}', values: 1x30}
      - {series: 'reeve_console_unreachable_hosts{job="reeve", instance="a"}', values: 1x2 0x6 2x9 0x9}
      - {series: 'reeve_console_max_sessions{job="reeve", instance="a"}', values: 100x30}
      - {series: 'reeve_console_sessions{job="reeve", instance="a"}', values: 87x2 80x6 87x9 0x9}
    alert_rule_test:
      - {eval_time: 6m, alertname: ReeveConsoleUnreachable}
      - eval_time: 15m
        alertname: ReeveConsoleUnreachable
        exp_alerts:
          - exp_labels: {job: reeve, severity: warning}
            exp_annotations:
              summary: "Hosts whose serial console cannot be reached: 2. Run `journalctl -u reeve --grep 'serial console'` on each node."
              runbook_url: docs/monitoring.md#serial-consoles-are-not-recorded
      - {eval_time: 21m, alertname: ReeveConsoleUnreachable}
      - {eval_time: 9m, alertname: ReeveConsoleSessionsHigh}
      - eval_time: 15m
        alertname: ReeveConsoleSessionsHigh
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "a has 87% of its serial sessions in use. Run `systemctl show reeve -p LimitNOFILE` there."
              runbook_url: docs/monitoring.md#serial-consoles-are-not-recorded

  - name: a burst is no alert, and a deep mailbox that turns into a long wait is one
    interval: 1m
    input_series:
      - {series: 'reeve_actor_deepest_mailbox{job="reeve", instance="a"}', values: 32 32 15x7 20x2 3x17}
      - {series: 'reeve_actor_longest_wait_seconds{job="reeve", instance="a"}', values: 2 2 0.9x10 4x6 0x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: ReeveMailboxesBackingUp}
      - eval_time: 15m
        alertname: ReeveMailboxesBackingUp
        exp_alerts:
          - exp_labels: {job: reeve, instance: a, severity: warning}
            exp_annotations:
              summary: "Messages pile up in front of a host on a. The Actors dashboard says why; for the database, run `reeve site status` there."
              runbook_url: docs/monitoring.md#a-mailbox-is-backing-up
      - {eval_time: 21m, alertname: ReeveMailboxesBackingUp}
