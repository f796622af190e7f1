//go:build bench

package main

import (
	"context"
	"errors"
	"time"

	"example.com/reeve/api/wire"
)

const bootAnswers = `reeve_boot_http_requests_total{code="200",route="boot"}`

// withCountedServes gives a site on which every boot request is a serve, with no budget to end them.
func withCountedServes(ctx context.Context, use func(*site)) {
	withSite(ctx, siteOptions{settings: unpolled, hosts: scaled(5000)}, func(s *site) {
		s.register()
		s.create("pxe", len(s.machines), wire.InstanceFields{IPXEScript: plainScript, AlwaysBootWithCustomIPXE: true})
		s.awaitHosts("Assigned/Ready", len(s.machines))
		use(s)
	})
}

func benchServes(ctx context.Context) {
	withCountedServes(ctx, func(s *site) {
		paths := s.bootPaths()
		plain, plainPaths := s.startBaselines(got(fetch(ctx, s.BootURL+paths[0]))), make([]string, len(paths))
		for i, path := range paths {
			plainPaths[i] = "/counted" + path
		}
		const clients, duration = 256, 2 * time.Second
		rates := compare(ctx, load{url: s.BootURL, paths: paths, clients: clients, duration: duration}, load{
			url: plain, paths: plainPaths, clients: clients, duration: duration,
		})
		answered := s.metric(bootAnswers)
		if stored := s.number(`SELECT sum(custom_pxe_serve_count)::float8 FROM instances`); stored != answered {
			must(errors.New("the stored serve counts differ from the scripts that were served"))
		}
		atLeast("counted serves, against a transaction for each", rates[0]/rates[1], 3,
			"%.0f and %.0f a second; all %.0f are in the stored counts", rates[0], rates[1], answered)
	})
}
