//go:build bench

// Bench measures the built binary, with real PostgreSQL and simulated machines on loopback. Each
// figure is held against a baseline from the same run.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	only     = flag.String("only", "", "the benchmarks to run, with commas between; all by default")
	parts    = flag.String("parts", "", "the parts of one benchmark to run, with commas between; all by default")
	scale    = flag.Float64("scale", 1, "a factor on the numbers of hosts and the time of the soak, for a quick try")
	baseline = flag.String("baseline", "", "serve the baselines on this address, as bench has itself do")
)

type benchmark struct {
	name string
	run  func(context.Context)
}

var benchmarks = []benchmark{
	{"fleet", benchFleet},
	{"allocation", benchAllocation},
	{"serves", benchServes},
	{"polling", benchPolling},
	{"ipmi-polling", benchIPMIPolling},
	{"consoles", benchConsoles},
	{"phone-home", benchPhoneHome},
	{"provisioning", benchProvisioning},
	{"restart", benchRestart},
	{"overload", benchOverload},
	{"limits", benchLimits},
	{"fairness", benchFairness},
	{"soak", benchSoak},
	{"boot-files", benchBootFiles},
	{"image", benchImage},
}

func main() {
	flag.Parse()
	if *baseline != "" {
		serveBaselines(*baseline)
	}
	if err := runAll(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func chosen() (chosen []benchmark) {
	if *only == "" {
		return benchmarks
	}
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.IndexFunc(benchmarks, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			names := numbered(len(benchmarks), func(i int) string { return benchmarks[i].name })
			must(fmt.Errorf("there is no benchmark %q; there are %s", name, strings.Join(names, ", ")))
		}
		chosen = append(chosen, benchmarks[i])
	}
	return chosen
}

func chosenParts(all []string) []string {
	if *parts == "" {
		return all
	}
	names := strings.Split(*parts, ",")
	for _, name := range names {
		if !slices.Contains(all, name) {
			must(fmt.Errorf("there is no part %q; there are %s", name, strings.Join(all, ", ")))
		}
	}
	return names
}

// failure ends a benchmark through its deferred clean-ups.
type failure struct{ error }

func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func got[T any](value T, err error) T {
	must(err)
	return value
}

func runAll() (err error) {
	defer func() {
		reason := recover()
		if failed, ok := reason.(failure); ok {
			err = failed.error
		} else if reason != nil {
			panic(reason)
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("%d cores, %s, hosts simulated, scale %g\n", runtime.NumCPU(), runtime.Version(), *scale)
	for _, b := range chosen() {
		slog.Info("running", "benchmark", b.name)
		b.run(ctx)
	}
	return nil
}

func scaled(n int) int { return max(10, int(float64(n)**scale)) }

// atLeast and atMost print one result against its target.
func atLeast(what string, value, target float64, detail string, args ...any) {
	report(what, value >= target, fmt.Sprintf("%.3g (target at least %g)", value, target), detail, args...)
}

func atMost(what string, value, target float64, detail string, args ...any) {
	report(what, value <= target, fmt.Sprintf("%.3g (target at most %g)", value, target), detail, args...)
}

func report(what string, met bool, figure, detail string, args ...any) {
	verdict := "met   "
	if !met {
		verdict = "MISSED"
	}
	fmt.Printf("%s %s: %s; %s\n", verdict, what, figure, fmt.Sprintf(detail, args...))
}

// suspendGC keeps this process, whose heap holds every simulated machine, from pausing a measurement.
func suspendGC() (resume func()) {
	runtime.GC()
	percent := debug.SetGCPercent(-1)
	return func() { debug.SetGCPercent(percent) }
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began).Round(time.Millisecond)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
		must(ctx.Err())
	}
}

// quantile sorts the values.
func quantile[T float64 | time.Duration](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}
