//go:build bench

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

// load is clients that each ask for random paths, one after another. It speaks HTTP by hand,
// because net/http's client would take more of the cores than the server under test.
type load struct {
	url      string
	paths    []string
	clients  int
	duration time.Duration
	// pause is each client's rest between requests.
	pause time.Duration
}

// tally is the latencies of a load's requests, by status; status 0 is no answer.
type tally struct {
	byStatus map[int][]time.Duration
	duration time.Duration
}

func (t tally) rate(status int) float64 {
	return float64(len(t.byStatus[status])) / t.duration.Seconds()
}

func (t tally) latency(status int, q float64) time.Duration {
	return quantile(t.byStatus[status], q).Round(10 * time.Microsecond)
}

// others counts the requests that ended with none of the statuses.
func (t tally) others(statuses ...int) (n int) {
	for _, latencies := range t.byStatus {
		n += len(latencies)
	}
	for _, status := range statuses {
		n -= len(t.byStatus[status])
	}
	return n
}

func (l load) run(ctx context.Context) tally {
	address := strings.TrimPrefix(l.url, "http://")
	all := tally{byStatus: map[int][]time.Duration{}}
	conns := make([]net.Conn, l.clients)
	for i := range conns {
		conns[i] = got(new(net.Dialer).DialContext(ctx, "tcp", address))
	}
	var mu sync.Mutex
	var clients sync.WaitGroup
	began := time.Now()
	for _, conn := range conns {
		clients.Go(func() {
			own := l.ask(ctx, conn, address, began.Add(l.duration))
			mu.Lock()
			defer mu.Unlock()
			for status, latencies := range own {
				all.byStatus[status] = append(all.byStatus[status], latencies...)
			}
		})
	}
	clients.Wait()
	all.duration = time.Since(began)
	return all
}

func (l load) ask(ctx context.Context, conn net.Conn, address string, until time.Time) map[int][]time.Duration {
	defer conn.Close()
	_ = conn.SetDeadline(until.Add(30 * time.Second))
	latencies, reader := map[int][]time.Duration{}, bufio.NewReader(conn)
	var request []byte
	for now := time.Now(); now.Before(until) && ctx.Err() == nil; now = time.Now() {
		request = append(append(request[:0], "GET "...), l.paths[rand.IntN(len(l.paths))]...)
		request = append(append(append(request, " HTTP/1.1\r\nHost: "...), address...), "\r\n\r\n"...)
		_, err := conn.Write(request)
		status, readErr := readAnswer(reader)
		if errors.Join(err, readErr) != nil {
			latencies[0] = append(latencies[0], time.Since(now))
			break
		}
		latencies[status] = append(latencies[status], time.Since(now))
		time.Sleep(l.pause)
	}
	return latencies
}

func readAnswer(reader *bufio.Reader) (status int, err error) {
	length := -1
	for {
		line, err := reader.ReadSlice('\n')
		if err != nil {
			return 0, err
		}
		line = bytes.TrimSpace(line)
		if code, found := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); found {
			status, _ = strconv.Atoi(string(code[:3]))
		} else if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length, _ = strconv.Atoi(string(value))
		} else if len(line) == 0 {
			_, err = reader.Discard(length)
			return status, err
		}
	}
}

// compare runs loads in short turns, so that a drift in the machine's speed meets them all, and gives
// each one's mean rate. A median would leave out the turns in which a large heap is collected.
func compare(ctx context.Context, loads ...load) []float64 {
	const rounds = 12
	defer suspendGC()()
	means := make([]float64, len(loads))
	for range rounds {
		for i, l := range loads {
			result := l.run(ctx)
			if result.others(ok) > 0 {
				must(errors.New("some requests to " + l.url + " failed"))
			}
			means[i] += result.rate(ok) / rounds
		}
	}
	return means
}
