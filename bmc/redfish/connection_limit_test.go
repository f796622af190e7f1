package redfish

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

const fewConnections = 16

// hangingBMCs reads many BMCs that never answer, and returns what waits for the reads to end.
func hangingBMCs(t *testing.T, p *plain, count int) (wait func()) {
	var reads sync.WaitGroup
	for i := range count {
		reads.Go(func() {
			_, err := p.Read(t.Context(), accessTo(fmt.Sprintf("http://127.0.1.%d", i)))
			wantError(t, err, driver.Temporary, "in time")
		})
	}
	synctest.Wait()
	return reads.Wait
}

func TestHangingBMCsHoldUpNoWriteAndThenNoRead(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.connections = newConnectionLimit(fewConnections, p.closeIdleConnections)
		for _, transport := range p.transports {
			dial := transport.DialContext
			transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
				if address == "127.0.0.1:80" {
					return dial(ctx, network, address)
				}
				silent, _ := net.Pipe()
				return silent, nil
			}
		}
		const hanging = 2 * fewConnections
		wait, began := hangingBMCs(t, p, hanging), time.Now()
		ok(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)))
		equal(t, "time for a write", time.Since(began), 0)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantError(t, errorOf(p.Read(impatient, p.access)), driver.Temporary, "limit on open files")
		wait()
		equal(t, "time for the reads, each with its whole timeout", time.Since(began), 4*defaultTimeout)

		wait, began = hangingBMCs(t, p, hanging), time.Now()
		ok(t, errorOf(p.Read(t.Context(), p.access)))
		equal(t, "time for a read, once it is known which BMCs hang", time.Since(began), 0)
		wait()
	})
}

func TestAnUpdateOrAnEraseIsNotLeftInAQueue(t *testing.T) {
	onFakeTime(t, pace{}, func(t *testing.T, p *plain) {
		p.connections = newConnectionLimit(fewConnections, p.closeIdleConnections)
		for range cap(p.connections.writes) {
			p.connections.writes <- struct{}{}
		}
		for _, start := range []func() (string, error){
			func() (string, error) { return p.StartUpdate(t.Context(), p.access, driver.Update{}) },
			func() (string, error) { return p.EraseDrive(t.Context(), p.access, "/redfish/v1/Drives/1") },
		} {
			began := time.Now()
			wantError(t, errorOf(start()), driver.Temporary, "not sent")
			equal(t, "time in the queue", time.Since(began), longWorkWait)
		}
	})
}

func TestIdleConnectionsOfEveryRouteGiveWay(t *testing.T) {
	c, p := newClient(t, driver.Options{MaxConnections: fewConnections}), plainRoutes()
	for i := range 2 * fewConnections {
		access := accessTo(serve(t, p).URL)
		access.TLS, access.LegacyCiphers = []spec.TLSMode{spec.TLSVerify, spec.TLSInsecure}[i%2], i%4 < 2
		ok(t, errorOf(c.Read(t.Context(), access)))
		if i == fewConnections-1 && len(c.connections.sockets) != fewConnections {
			t.Errorf("%d sockets are counted, want all", len(c.connections.sockets))
		}
	}
}
