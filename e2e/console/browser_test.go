//go:build e2e

package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// browser is one tab. It records what the page requests, and its errors.
type browser struct {
	t   testing.TB
	ctx context.Context

	mu               sync.Mutex
	requests, errors []string
}

func newBrowser(t testing.TB) *browser {
	program, err := exec.LookPath("chromium")
	must(t, err)
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.WSURLReadTimeout(patience),
		// Chromium refuses to start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	b := &browser{t: t}
	ctx, stop := chromedp.NewContext(allocator, chromedp.WithListener(b.record))
	t.Cleanup(stop)
	b.ctx = ctx
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1440, 860)))
	return b
}

func (b *browser) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, event.Request.Method+" "+event.Request.URL)
	case *runtime.EventExceptionThrown:
		b.errors = append(b.errors, event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		// The test causes failed requests itself.
		if event.Entry.Level == "error" && event.Entry.Source != "network" {
			b.errors = append(b.errors, event.Entry.Text)
		}
	}
}

func (b *browser) recorded() (requests, errors []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests), slices.Clone(b.errors)
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, actions...))
}

func (b *browser) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// holds is false also while a page is loading.
func (b *browser) holds(condition string) bool {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
	return err == nil && holds
}

func (b *browser) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); !b.holds(condition); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			_, errors := b.recorded()
			b.t.Fatalf("gave up waiting for %s\nerrors: %q\nthe page says:\n%s", condition, errors, text)
		}
	}
}

// sees waits until an element is visible and has each text.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	b.await("document.querySelector(%q).checkVisibility()", selector)
	for _, text := range texts {
		b.await("document.querySelector(%q).innerText.includes(%q)", selector, text)
	}
}

func (b *browser) focusIsOn(selector string) {
	b.t.Helper()
	b.await("document.activeElement.matches(%q)", selector)
}

func (b *browser) tabTo(selector string) {
	b.t.Helper()
	const mostStops = 60
	for range mostStops {
		if b.press(kb.Tab); b.holds(fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

// photograph saves a screenshot if REEVE_TEST_SCREENSHOTS names a folder.
func (b *browser) photograph(name string) {
	b.t.Helper()
	if folder := os.Getenv("REEVE_TEST_SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644))
	}
}
