// Package boot is what booting machines talk to over HTTP: the entry script,
// the boot answers, an attempt's signals and cloud-init seed, and files.
//
// It decides nothing. The host's actor chooses every answer, and this package
// renders it as an iPXE script. An attempt's token is part of its URLs, so no
// request path is ever logged.
package boot
