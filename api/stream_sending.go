package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/reeve/api/admission"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/eventlog"
)

// stallTimeout is how long a reader may take nothing before it is dropped. It can resume.
const stallTimeout = 5 * time.Second

var errRewound = errors.New("the database has lost changes that the reader may have been told of")

// stream is one reader's way through the events.
type stream struct {
	*streamService
	call   *call
	filter eventlog.Filter
	// position is the last event that has been sent or passed over.
	position int64
	// resumeFrom is the clock's from when the stream began.
	resumeFrom int64
	// token ends with the caller's token.
	token context.Context
	pace  *admission.StreamPace
}

func (st *stream) run() error {
	subscription := st.watchers.feed.Subscribe(st.filter)
	defer subscription.Close()
	ctx, cancel := context.WithCancel(st.call.WithDatabase(st.call.request.Context()))
	defer cancel()
	defer context.AfterFunc(st.watchers.closing, cancel)()
	defer context.AfterFunc(st.token, cancel)()
	// The end of the response is written after this, however long ago the last line was.
	defer st.call.writeWithin(stallTimeout)

	st.call.response.Header().Set("Content-Type", streamType)
	st.call.response.Header().Set("X-Accel-Buffering", "no")
	heartbeat := time.NewTicker(wire.StreamHeartbeat)
	defer heartbeat.Stop()
	err := st.sendPosition()
	for positionDue := false; err == nil; {
		view, skipTo, outdated := subscription.Next()
		if err = st.catchUp(ctx, view, skipTo); err == nil && positionDue {
			positionDue, err = false, st.sendPosition()
		}
		if err != nil {
			break
		}
		select {
		case <-outdated:
		case <-heartbeat.C:
			positionDue = true
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// catchUp sends the events after skipTo, up to the view's head.
func (st *stream) catchUp(ctx context.Context, view *eventfeed.View, skipTo int64) error {
	if view.ResumeFrom > st.resumeFrom {
		return errRewound
	}
	for st.position = max(st.position, skipTo); st.position < view.Head; {
		// Not ctx, which follows a moment later.
		if err := st.token.Err(); err != nil {
			return err
		}
		if events, recent := view.After(st.position); recent {
			st.position = view.Head
			return st.sendRecent(ctx, events)
		}
		if err := st.replay(ctx, view.Head); err != nil {
			return err
		}
	}
	return nil
}

// sendRecent sends those of the feed's events that the filter picks. It only counts them first, and keeps no list of
// its own, since thousands of streams may be waiting for the pace here.
func (st *stream) sendRecent(ctx context.Context, events []eventlog.Event) error {
	picked := 0
	for i := range events {
		if st.filter.Picks(&events[i]) {
			picked++
		}
	}
	if picked == 0 {
		return nil
	}
	st.pace.Charge(picked)
	if err := st.pace.Wait(ctx); err != nil {
		return err
	}
	return st.send(ctx, events)
}

// replay sends some of the events up to head from the database.
func (st *stream) replay(ctx context.Context, head int64) error {
	events, err := st.readPast(ctx, head)
	if err != nil {
		return err
	}
	bytes := 0
	for i := range events {
		bytes += approximateBytes(&events[i])
	}
	defer st.call.OverdrawMemory(bytes)()
	if st.position = head; len(events) == eventfeed.BatchSize {
		st.position = events[len(events)-1].ID
	}
	return st.send(ctx, events)
}

func approximateBytes(e *eventlog.Event) int {
	size := 512 + len(e.Message) + len(e.Detail) + len(e.Log)
	if e.Data != nil {
		size += len(e.Data.Console.Text)
	}
	return size
}

func (st *stream) readPast(ctx context.Context, head int64) ([]eventlog.Event, error) {
	release, err := st.call.AwaitReplay(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if err := st.pace.Wait(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer st.call.ReleasePermits()
	if err := st.call.Run(ctx); err != nil {
		return nil, err
	}
	events, err := st.store.Events.List(ctx, st.filter, eventlog.Range{
		After: st.position, Until: head, Limit: eventfeed.BatchSize,
	})
	if err != nil {
		return nil, err
	}
	st.pace.Charge(len(events))
	// The clock is read second, so that it shows any pruning that could have cut into the events.
	switch clock, err := st.store.Events.Clock(ctx); {
	case err != nil:
		return nil, err
	case clock.ResumeFrom > st.resumeFrom:
		return nil, errRewound
	case clock.PrunedTo > st.position:
		return nil, errors.New("the reader has fallen behind the events' retention")
	}
	return events, nil
}

func (st *stream) send(ctx context.Context, events []eventlog.Event) error {
	sent := false
	for i := range events {
		if !st.filter.Picks(&events[i]) {
			continue
		}
		var data strings.Builder
		if err := cmp.Or(ctx.Err(), writeJSON(&data, showEvent(&st.call.Caller, &events[i]))); err != nil {
			return err
		}
		if err := st.write("id: %d\ndata: %s\n", events[i].ID, data.String()); err != nil {
			return err
		}
		sent = true
	}
	if !sent {
		return nil
	}
	return st.flush()
}

func (st *stream) sendPosition() error {
	// A standard client passes over comments, and resumes from the last id, even that of a message without data.
	if err := st.write("%s%d\nid: %[2]d\n\n", wire.PositionComment, st.position); err != nil {
		return err
	}
	return st.flush()
}

func (st *stream) write(format string, args ...any) error {
	st.call.writeWithin(stallTimeout)
	_, err := fmt.Fprintf(st.call.response, format, args...)
	return err
}

func (st *stream) flush() error {
	// gin's own Flush would swallow the error.
	var response http.ResponseWriter = st.call.response
	if wrapper, ok := response.(interface{ Unwrap() http.ResponseWriter }); ok {
		response = wrapper.Unwrap()
	}
	controller := http.NewResponseController(response)
	if err := controller.Flush(); err != nil {
		return err
	}
	// Over HTTP/2 a deadline ends the stream even while nothing is being written.
	return controller.SetWriteDeadline(time.Time{})
}
