//go:build e2e

package console

import (
	"context"
	"flag"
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

var patience = flag.Duration("patience", time.Minute, "how long to wait for the page")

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
		chromedp.WSURLReadTimeout(*patience),
		// Chromium refuses to start as root with its sandbox on.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	return openTab(t, allocator)
}

// openTab fails the test at its end if the page has had an error.
func openTab(t testing.TB, parent context.Context, options ...chromedp.ContextOption) *browser {
	b := &browser{t: t}
	ctx, stop := chromedp.NewContext(parent, append(options, chromedp.WithListener(b.record))...)
	t.Cleanup(stop)
	t.Cleanup(func() {
		if _, errors := b.recorded(); len(errors) > 0 {
			t.Errorf("the page had the errors %q", errors)
		}
	})
	b.ctx = ctx
	must(t, chromedp.Do(ctx, onDesktop))
	return b
}

var (
	onDesktop = chromedp.EmulateViewport(1440, 860)
	onPhone   = chromedp.EmulateViewport(360, 660, chromedp.EmulateMobile, chromedp.EmulateTouch)
)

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
	ctx, cancel := context.WithTimeout(b.ctx, *patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, actions...))
}

func (b *browser) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// holds is false also while a page is loading.
func (b *browser) holds(condition string) bool {
	ctx, cancel := context.WithTimeout(b.ctx, *patience)
	defer cancel()
	holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
	return err == nil && holds
}

func (b *browser) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(*patience); !b.holds(condition); time.Sleep(50 * time.Millisecond) {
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

// read gives the value of an expression.
func read[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	must(b.t, err)
	return value
}

// lists waits until the elements that a selector finds have these texts, in this order.
func (b *browser) lists(selector string, texts ...string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll(%q)].map((found) => found.textContent).join('|') == %q",
		selector, strings.Join(texts, "|"))
}

// shows waits until the map has these hosts, in this order.
func (b *browser) shows(hosts ...string) {
	b.t.Helper()
	b.await("[...document.querySelectorAll('.cell')].map((cell) => cell.dataset.host).join(' ') == %q",
		strings.Join(hosts, " "))
}

func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	b.await("!document.querySelector(%q).innerText.includes(%q)", selector, text)
}

func (b *browser) goTo(fragment string) {
	b.t.Helper()
	b.await("location.hash = %q", fragment)
}

// search replaces the filter's text, as a paste does.
func (b *browser) search(text string) {
	b.t.Helper()
	b.await("(search.value = %q, search.dispatchEvent(new Event('input')))", text)
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.sees(selector)
	b.await("(document.querySelector(%q).click(), true)", selector)
}

// isOnScreen waits until a finger could touch the middle of an element.
func (b *browser) isOnScreen(selector string) {
	b.t.Helper()
	b.await(`((element, box = element.getBoundingClientRect()) =>
		element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))
	)(document.querySelector(%q))`, selector)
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

// photograph saves a screenshot of the window, and one of the whole page, if REEVE_TEST_SCREENSHOTS names a folder.
func (b *browser) photograph(name string) {
	b.t.Helper()
	folder := os.Getenv("REEVE_TEST_SCREENSHOTS")
	if folder == "" {
		return
	}
	for ending, screenshot := range map[string]chromedp.Action[[]byte]{
		".png": chromedp.CaptureScreenshot(), "-whole.png": chromedp.FullScreenshot(100),
	} {
		picture, err := chromedp.Run(b.ctx, screenshot)
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, name+ending), picture, 0o644))
	}
}
