package settings

import (
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/lifecycle"
)

const (
	minAdminToken = 16
	minSecretKey  = 32
	maxCount      = 1000
	maxRateLimit  = 1_000_000_000
	maxStorageMiB = 1 << 20
	// maxKernelArgs leaves room for Reeve's own words in the 2,048 bytes that Linux takes.
	maxKernelArgs = 1024
	minLease      = 100 * time.Millisecond
)

// setting is one row of the table.
type setting struct {
	key   string
	value value
	help  string
	// unset says in words what holds when the setting is not given, where the default value does not.
	unset string
	// example is shown in the settings file for a setting without a default.
	example string
}

func (s setting) flag() string { return strings.ReplaceAll(s.key, "_", "-") }

type section struct {
	title    string
	settings []setting
}

// sections is the table of settings, bound to the fields of s.
func (s *Settings) sections() []section {
	return []section{
		{"Storage", []setting{
			{key: "data_dir", value: path(&s.DataDir, checkDataDir),
				unset:   "`~/.local/state/reeve` (or under `XDG_STATE_HOME`); `/var/lib/reeve` for root and the package's user",
				example: "/var/lib/reeve",
				help:    "The folder for the private database and for generated keys. One Reeve uses it at a time."},
			{key: "database_url", value: text(&s.DatabaseURL, "url", checkDatabaseURL),
				unset: "a private PostgreSQL in `data_dir`", example: "postgres://reeve:PASSWORD@db.example.com/reeve",
				help: "A PostgreSQL database of your own, which several nodes can share. Needs `secret_key`."},
			{key: "secret_key", value: text(&s.SecretKey, "string", checkSecret(minSecretKey)),
				unset: "generated into `data_dir/secret-key`",
				help:  "32 or more characters that encrypt stored secrets. The same on all nodes; a backup is useless without it."},
			{key: "event_retention", value: duration(&s.EventRetention, time.Millisecond),
				help: "How long events and serial consoles' recordings are kept."},
			{key: "audit_retention", value: duration(&s.AuditRetention, time.Millisecond),
				help: "How long the audit trail is kept."},
			{key: "idempotency_retention", value: duration(&s.IdempotencyRetention, time.Second),
				help: "How long an `Idempotency-Key` is kept. Leave clients time for their retries."},
			{key: "tenant_storage_mib", value: count(&s.TenantStorageMiB, 1, maxStorageMiB),
				help: "Each tenant's room for scripts, user data, network configs and labels, which nodes hold in memory. " +
					"Equal texts count once. Its idempotency keys get as much again, in the database alone."},
		}},
		{"API", []setting{
			{key: "api_listen", value: text(&s.APIListen, "host:port", checkListen),
				help: "Where the API listens. Port 0 takes a free port."},
			{key: "admin_token", value: text(&s.AdminToken, "string", checkSecret(minAdminToken)),
				unset: "generated into `data_dir/admin-token`",
				help:  "The operator's bearer token, 16 or more characters. Give every node the same."},
			{key: "api_tls_cert_file", value: path(&s.APITLSCertFile, checkFile),
				unset: "plain HTTP", example: "/etc/reeve/api.crt",
				help: "The API's certificate chain, in PEM. Needs `api_tls_key_file`."},
			{key: "api_tls_key_file", value: path(&s.APITLSKeyFile, checkFile), example: "/etc/reeve/api.key",
				help: "The private key of that certificate, in PEM."},
			{key: "api_rate_limit", value: count(&s.APIRateLimit, 0, maxRateLimit),
				help: "Requests a second for each tenant, and each operator token; 0 is no limit."},
			{key: "trusted_proxies", value: networks(&s.TrustedProxies), example: "192.0.2.0/24",
				help: "Addresses or CIDR ranges of proxies whose `X-Forwarded-For` is believed."},
		}},
		{"Network boot", []setting{
			{key: "boot_listen", value: text(&s.BootListen, "host:port", checkListen),
				help: "Where booting machines are answered. Real machines need an address that they can reach. " +
					"It serves no API route."},
			{key: "boot_url", value: baseURL(&s.BootURL), unset: "from the request's `Host`", example: "http://192.0.2.1:8471",
				help: "The base of the URLs in scripts."},
			{key: "boot_files_dir", value: path(&s.BootFilesDir, checkFolder), example: "/srv/reeve/files",
				help: "A folder of kernels and images that the boot listener serves to anyone who asks."},
			{key: "proxy_dhcp_interface", value: text(&s.ProxyDHCPInterface, "name", checkInterface),
				unset: "off", example: "eth1",
				help: "The interface on which to answer proxyDHCP and TFTP, beside your own DHCP server."},
			{key: "ipxe_dir", value: path(&s.IPXEDir, checkFolder), unset: "the system's iPXE package", example: "/usr/lib/ipxe",
				help: "The folder of the iPXE programs that proxyDHCP hands to firmware."},
		}},
		{"The agent and rescue", []setting{
			{key: "agent_dir", value: path(&s.AgentDir, checkAgentDir), unset: "`data_dir/agent`", example: "/srv/reeve/agent",
				help: "Where `reeve agent build` puts the agent's boot files, and the boot listener finds them."},
			{key: "agent_kernel_args", value: text(&s.AgentKernelArgs, "string", checkKernelArgs),
				example: "console=ttyS1,115200",
				help:    "Words for the end of the agent's kernel line."},
			{key: "rescue_script", value: path(&s.RescueScript, checkFile), example: "/etc/reeve/rescue.ipxe",
				help: "The file of the iPXE script that a rescue boots, unless its tenant gives one."},
		}},
		{"Provisioning", []setting{
			{key: "provisioning_quiet_window", value: duration(&s.ProvisioningQuietWindow, time.Millisecond),
				help: "How long a served host must not ask to boot again for completion `quiet`. " +
					"Shorter than `provisioning_deadline`."},
			{key: "provisioning_deadline", value: duration(&s.ProvisioningDeadline, time.Millisecond),
				help: "How long an attempt may take before it fails."},
			{key: "max_provisioning_serves", value: count(&s.MaxProvisioningServes, 1, maxCount),
				help: "How often one attempt's script is served. The next request fails the instance."},
			{key: "provisioning_retry_delay", value: duration(&s.ProvisioningRetryDelay, time.Millisecond),
				help: "How long a host waits after a failed script before it asks again. It doubles each time."},
			{key: "provisioning_boot_timeout", value: duration(&s.ProvisioningBootTimeout, time.Millisecond),
				help: "How long a restarted host has to ask for its script before it is restarted again."},
		}},
		{"Power", []setting{
			{key: "power_poll_interval", value: duration(&s.PowerPollInterval, time.Millisecond),
				help: "How often the power of a resting host is read."},
			{key: "power_mismatch_readings", value: count(&s.PowerMismatchReadings, 1, maxCount),
				help: "Readings in a row that must differ from the desired state before it is restored."},
			{key: "power_max_attempts", value: count(&s.PowerMaxAttempts, 1, maxCount),
				help: "Tries to restore the desired state before a problem is reported and tries become hourly."},
			{key: "power_settle_timeout", value: duration(&s.PowerSettleTimeout, time.Millisecond),
				help: "How long a power command may take to show in a reading."},
			{key: "graceful_shutdown_timeout", value: duration(&s.GracefulShutdownTimeout, time.Millisecond),
				help: "How long an operating system has to shut down before power is forced off."},
		}},
		{"Reprovisioning", []setting{
			{key: "power_down_wait", value: duration(&s.PowerDownWait, time.Millisecond),
				help: "How long a host must be seen Off for new firmware to take effect."},
			{key: "reprovisioning_step_timeout", value: duration(&s.ReprovisioningStepTimeout, time.Millisecond),
				help: "How long each step of a reprovisioning may take. A flash that shows no progress gets half of it."},
		}},
		{"BMCs", []setting{
			{key: "bmc_timeout", value: duration(&s.BMCTimeout, time.Millisecond),
				help: "How long a BMC has to answer each request."},
			{key: "bmc_retry_interval", value: duration(&s.BMCRetryInterval, time.Millisecond),
				help: "The first pause between tries, and the longest pause between readings in a workflow."},
			{key: "bmc_ca_file", value: path(&s.BMCCAFile, checkFile),
				unset: "the system's authorities", example: "/etc/reeve/bmc-ca.pem",
				help: "Certificate authorities, in PEM, for BMCs whose `tls` is `verify`."},
		}},
		{"Release", []setting{
			{key: "release_erase", value: choice(&s.ReleaseErase, lifecycle.EraseNone, lifecycle.EraseRedfish,
				lifecycle.EraseScript, lifecycle.EraseAgent),
				help: "How a released host's disks are erased: `none`, `agent`, `redfish` or `script`. " +
					"An unerased host goes only to the same tenant."},
			{key: "release_erase_script", value: path(&s.ReleaseEraseScript, checkFile), example: "/etc/reeve/erase.ipxe",
				help: "The file of the iPXE script that erases a host, when `release_erase` or `host erase` says `script`."},
			{key: "release_hold", value: toggle(&s.ReleaseHold),
				help: "Put released hosts into maintenance, for the site's own checks."},
		}},
		{"Several nodes", []setting{
			{key: "node_name", value: text(&s.NodeName, "name", checkNodeName),
				unset: "generated into `data_dir/node-name`", example: "node-1",
				help: "This node's name, different on every node."},
			{key: "advertise_url", value: baseURL(&s.AdvertiseURL), unset: "from `api_listen`", example: "http://192.0.2.1:8470",
				help: "Where other nodes reach this node's API listener."},
			{key: "lease_duration", value: duration(&s.LeaseDuration, minLease),
				help: "How long a node keeps its hosts without reaching the database. At least 100ms."},
		}},
		{"Logging", []setting{
			{key: "log_level", value: level(&s.LogLevel), help: "The least that is logged: `debug`, `info`, `warn` or `error`."},
			{key: "log_format", value: choice(&s.LogFormat, LogText, LogJSON),
				help: "How the log is written: `text` or `json`."},
		}},
	}
}

func (s *Settings) table() []setting {
	var all []setting
	for _, section := range s.sections() {
		all = append(all, section.settings...)
	}
	return all
}

// rows gives the rows of the keys or, without any, all.
func (s *Settings) rows(keys []string) []setting {
	return slices.DeleteFunc(s.table(), func(row setting) bool { return len(keys) > 0 && !slices.Contains(keys, row.key) })
}
