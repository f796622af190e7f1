package boot

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// slowReader takes each write after a delay, and obeys write deadlines as a connection does.
type slowReader struct {
	*httptest.ResponseRecorder
	delay   time.Duration
	timeout *time.Timer
	done    atomic.Bool
}

func (r *slowReader) SetWriteDeadline(deadline time.Time) error {
	r.timeout.Reset(time.Until(deadline))
	return nil
}

func (r *slowReader) Write(p []byte) (int, error) {
	if r.delay == 0 {
		return r.ResponseRecorder.Write(p)
	}
	select {
	case <-time.After(r.delay):
		return r.ResponseRecorder.Write(p)
	case <-r.timeout.C:
		return 0, os.ErrDeadlineExceeded
	}
}

const imageBytes = 1 << 20

// imageServer serves one image, to three machines at once.
type imageServer struct {
	http.Handler
	kept     atomic.Int32
	requests sync.WaitGroup
}

func onImageServer(t *testing.T, test func(*testing.T, *imageServer)) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "image"), make([]byte, imageBytes), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		s := &imageServer{}
		s.Handler = New(Options{FilesDir: dir, MaxDownloads: 3, KeepConnection: func(context.Context) func() {
			s.kept.Add(1)
			return func() { s.kept.Add(-1) }
		}})
		test(t, s)
		if s.requests.Wait(); s.kept.Load() != 0 {
			t.Errorf("%d connections are still kept", s.kept.Load())
		}
	})
}

func (s *imageServer) download(from string, delay time.Duration) *slowReader {
	reader := &slowReader{ResponseRecorder: httptest.NewRecorder(), delay: delay, timeout: time.NewTimer(24 * time.Hour)}
	request := httptest.NewRequest(http.MethodGet, "/files/image", nil)
	request.RemoteAddr = from
	s.requests.Go(func() {
		s.ServeHTTP(reader, request)
		reader.done.Store(true)
	})
	time.Sleep(time.Millisecond)
	return reader
}

func (s *imageServer) expectWhole(t *testing.T, want map[*slowReader]bool) {
	t.Helper()
	s.requests.Wait()
	for reader, whole := range want {
		if (reader.Body.Len() == imageBytes) != whole {
			t.Errorf("a reader with a delay of %s got %d and %d bytes", reader.delay, reader.Code, reader.Body.Len())
		}
	}
}

func TestADownloadMayTakeAnyTimeButNotStall(t *testing.T) {
	onImageServer(t, func(t *testing.T, s *imageServer) {
		slow, stalled := s.download("192.0.2.1", stallTimeout-time.Second), s.download("192.0.2.2", time.Hour)
		if time.Sleep(stallTimeout); !stalled.done.Load() || s.kept.Load() != 1 {
			t.Errorf("%d downloads are left", s.kept.Load())
		}
		s.expectWhole(t, map[*slowReader]bool{slow: true, stalled: false})
	})
}

func TestPastTheLimitAMachineIsToldToAskAgain(t *testing.T) {
	onImageServer(t, func(t *testing.T, s *imageServer) {
		running := map[*slowReader]bool{}
		for _, from := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.3"} {
			running[s.download(from, time.Second)] = true
		}
		time.Sleep(2 * crowdedStallTimeout)
		refused := s.download("192.0.2.4", 0)
		s.expectWhole(t, running)
		want(t, refused.ResponseRecorder, http.StatusServiceUnavailable,
			"Reeve is sending its limit of 3 files at once; try again\n")
		if refused.Header().Get("Retry-After") == "" {
			t.Error("without Retry-After, iPXE gives up")
		}
		s.expectWhole(t, map[*slowReader]bool{s.download("192.0.2.4", 0): true})
	})
}

func TestAStalledDownloadGivesWay(t *testing.T) {
	onImageServer(t, func(t *testing.T, s *imageServer) {
		whole := map[*slowReader]bool{
			s.download("192.0.2.1", time.Second):    true,
			s.download("192.0.2.2", 30*time.Second): false,
			s.download("192.0.2.3", time.Second):    true,
		}
		time.Sleep(crowdedStallTimeout)
		whole[s.download("192.0.2.4", 0)] = true
		s.expectWhole(t, whole)
	})
}

func TestTheAddressWithTheMostDownloadsGivesWayToOthers(t *testing.T) {
	onImageServer(t, func(t *testing.T, s *imageServer) {
		whole := map[*slowReader]bool{}
		whole[s.download("192.0.2.1", time.Second)] = true
		whole[s.download("192.0.2.2", time.Second)] = false
		whole[s.download("192.0.2.2", time.Second)] = true
		whole[s.download("192.0.2.2", 0)] = false
		whole[s.download("192.0.2.3", 0)] = true
		s.expectWhole(t, whole)
	})
}
