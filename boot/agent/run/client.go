package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 20 * time.Second
	// The pause after a failed request doubles up to the longest, which is short beside the silence that Reeve allows.
	firstPause, longestPause = 500 * time.Millisecond, 5 * time.Second
	// maxAnswerBytes is well above Reeve's limit on user data.
	maxAnswerBytes = 16 << 20
	maxReasonBytes = 500
)

// refusal is Reeve's answer that the job is no longer valid.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return fmt.Sprintf("Reeve answers %d: %s", r.status, r.reason) }

// client talks to the boot listener.
type client struct {
	http *http.Client
	log  *slog.Logger
}

// retry repeats a request through any outage. It ends with the request's success, a refusal or ctx.
func (c client) retry(ctx context.Context, request func() error) error {
	const remindEvery = time.Minute
	var said time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := request()
		if _, refused := errors.AsType[*refusal](err); refused || err == nil {
			return err
		}
		if ctx.Err() == nil && time.Since(said) >= remindEvery {
			said = time.Now()
			c.log.Warn("Waiting for Reeve", "error", err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (c client) post(ctx context.Context, address string, message, answer any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	if body, err = c.do(ctx, http.MethodPost, address, body); err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

func (c client) do(ctx context.Context, method, address string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	switch status := response.StatusCode; {
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return nil, &refusal{status, strings.TrimSpace(string(answer[:min(len(answer), maxReasonBytes)]))}
	case status != http.StatusOK:
		return nil, fmt.Errorf("it answers %d", status)
	case len(answer) > maxAnswerBytes:
		return nil, fmt.Errorf("its answer has more than %d MiB", maxAnswerBytes>>20)
	}
	return answer, err
}

// withoutURL keeps the token out of an error.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// sleep fails with the cause of ctx's end.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}
