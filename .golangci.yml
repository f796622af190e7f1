version: "2"

run:
  build-tags: [e2e, e2eos, bench]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - godox
    - lll
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - unconvert
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # BMCs in use still send what Redfish has deprecated.
      - {linters: [staticcheck], path: ^bmc/redfish/, text: "SA1019: .* is deprecated: v1"}
      # Go cannot break a struct tag.
      - {linters: [lll], source: '`(json|query|path|header):"'}

  settings:
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors are sentences for users, and may begin with a name such as Reeve or PostgreSQL.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF*]

    # Imports run downward only. Tests may wire real parts together.
    depguard:
      rules:
        logging:
          deny:
            - {pkg: log$, desc: log with log/slog}
        actor-library:
          deny:
            - {pkg: github.com/asynkron/protoactor-go/cluster, desc: PostgreSQL is the only coordinator}
            - {pkg: github.com/asynkron/protoactor-go/remote, desc: PostgreSQL is the only coordinator}
        product:
          files: ["!$test", "!**/e2e/**", "!**/deploy/**"]
          deny:
            - {pkg: example.com/reeve/e2e, desc: test code stays out of the binary}
            - {pkg: example.com/reeve/persistence/pgtest, desc: test code stays out of the binary}
            - {pkg: example.com/reeve/api/webhooks/webhooktest, desc: test code stays out of the binary}
            - {pkg: example.com/reeve/bmc/drivertest, desc: test code stays out of the binary}
            - {pkg: github.com/grafana/grafana-foundation-sdk, desc: the dashboard generator stays out of the binary}
        lifecycle:
          files: ["${base-path}/actors/lifecycle/**", "!$test"]
          list-mode: strict
          allow: [$gostd, example.com/reeve/actors/driver$, example.com/reeve/actors/spec]
        driver:
          files: ["${base-path}/actors/driver/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, example.com/reeve/actors/spec]
        spec:
          files: ["${base-path}/actors/spec/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        cluster:
          files: ["${base-path}/actors/cluster/**", "!$test"]
          deny:
            - {pkg: example.com/reeve, desc: cluster knows nothing of hosts and reaches the actors through its Hosts interface}
            - {pkg: github.com/asynkron/protoactor-go, desc: only package actors runs actors}
        lifecycle-is-pure:
          files: ["${base-path}/actors/lifecycle/**", "!$test"]
          deny:
            - {pkg: context, desc: the rules do not wait}
            - {pkg: sync, desc: the rules start no goroutine}
            - {pkg: os, desc: the rules do no I/O}
            - {pkg: syscall, desc: the rules do no I/O}
            - {pkg: log, desc: the rules do no I/O}
            - {pkg: net/http, desc: the rules do no I/O}
            - {pkg: database, desc: the rules do no I/O}
            - {pkg: math/rand, desc: chance comes in with the message}
            - {pkg: crypto/rand, desc: chance comes in with the message}
        actors:
          files: ["${base-path}/actors/**", "!$test"]
          list-mode: lax
          allow: [example.com/reeve/actors]
          deny:
            - {pkg: example.com/reeve, desc: actors declares the interfaces that it needs}
            - {pkg: github.com/jackc/pgx, desc: only persistence talks to PostgreSQL}
            - {pkg: github.com/stmcginnis/gofish, desc: only bmc talks to a BMC}
        listeners:
          files: ["${base-path}/api/**", "${base-path}/boot/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/bmc, desc: only the holder of a host's power token reaches its BMC}
            - {pkg: github.com/stmcginnis/gofish, desc: only the holder of a host's power token reaches its BMC}
        below-api:
          files: ["${base-path}/api/*/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/api$, desc: imports run downward}
        api-support:
          files:
            - "${base-path}/api/admission/**"
            - "${base-path}/api/auth/**"
            - "${base-path}/api/eventfeed/**"
            - "${base-path}/api/housekeeping/**"
            - "${base-path}/api/problem/**"
            - "${base-path}/api/terminal/**"
            - "${base-path}/api/warnings/**"
            - "!$test"
          deny:
            - {pkg: example.com/reeve/actors$, desc: only handlers send messages to hosts}
            - {pkg: github.com/gin-gonic/gin, desc: only api registers routes}
            - {pkg: github.com/danielgtaylor/huma, desc: only api registers routes}
        api-client:
          files: ["${base-path}/api/client/**", "${base-path}/api/wire/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/actors$, desc: a client knows the server only over HTTP}
            - {pkg: example.com/reeve/persistence, desc: a client knows the server only over HTTP}
        boot:
          files: ["${base-path}/boot/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/api, desc: imports run downward}
            - {pkg: example.com/reeve/persistence, desc: boot asks a host's actor}
        agent:
          files: ["${base-path}/boot/agent/*/**", "${base-path}/cmd/reeve-agent/**", "!$test"]
          list-mode: lax
          allow: [example.com/reeve/boot/agent/]
          deny:
            - {pkg: example.com/reeve, desc: the agent is compiled from the embedded boot/agent alone}
        bmc:
          files: ["${base-path}/bmc/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/api, desc: imports run downward}
            - {pkg: example.com/reeve/boot, desc: imports run downward}
            - {pkg: example.com/reeve/persistence, desc: bmc stores nothing}
        simulator:
          files: ["${base-path}/bmc/sim/**", "!$test"]
          list-mode: lax
          allow: [example.com/reeve/bmc/sim]
          deny:
            - {pkg: example.com/reeve, desc: simulated machines learn nothing except over the wire}
        below-persistence:
          files:
            - "${base-path}/persistence/audit/**"
            - "${base-path}/persistence/baselines/**"
            - "${base-path}/persistence/catalog/**"
            - "${base-path}/persistence/eventlog/**"
            - "${base-path}/persistence/identity/**"
            - "${base-path}/persistence/internal/**"
            - "${base-path}/persistence/private/**"
            - "${base-path}/persistence/usage/**"
            - "${base-path}/persistence/webhooks/**"
            - "!$test"
          list-mode: lax
          allow:
            - example.com/reeve/persistence/audit
            - example.com/reeve/persistence/eventlog
            - example.com/reeve/persistence/internal
          deny:
            - {pkg: example.com/reeve/persistence, desc: the store is built from these parts and not the reverse}
        backup:
          files: ["${base-path}/api/**", "${base-path}/persistence/*.go", "!$test"]
          deny:
            - {pkg: example.com/reeve/persistence/backup, desc: only the commands back up and restore}
            - {pkg: example.com/reeve/persistence/keyrotation, desc: only a command changes the key}
        persistence:
          files: ["${base-path}/persistence/**", "${base-path}/migrations/**", "!$test"]
          deny:
            - {pkg: example.com/reeve/api, desc: imports run downward}
            - {pkg: example.com/reeve/boot, desc: imports run downward}
            - {pkg: example.com/reeve/bmc, desc: imports run downward}
