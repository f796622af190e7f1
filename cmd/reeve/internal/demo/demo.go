package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Options say how to run the demo.
type Options struct {
	// Once returns after the stories instead of waiting for the context to end.
	Once    bool
	Version string
	Out     io.Writer
}

// Run plays the stories, and fails if one has a wrong outcome. It leaves nothing behind.
func Run(ctx context.Context, options Options) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := newScreen(options.Out, cancel)
	out.title("Reeve demo", "A real Reeve and PostgreSQL, simulated machines, and timers cut from minutes to seconds.")

	s := &site{}
	defer func() { err = errors.Join(err, s.close()) }()
	if err = s.start(ctx, options.Version); err == nil {
		out.facts(s.addresses())
		err = playAll(ctx, s, out)
	}
	switch {
	case ctx.Err() != nil && options.Once:
		return errors.New("the demo was interrupted")
	case ctx.Err() != nil:
		return nil
	case err != nil || options.Once:
		return err
	}
	out.invite(s)
	err = s.node.Wait(ctx)
	out.line("\nStopping, and removing %s.", s.folder)
	return err
}

func playAll(ctx context.Context, s *site, out *screen) error {
	began := time.Now()
	for i, story := range stories {
		out.title(fmt.Sprintf("%d/%d  %s", i+1, len(stories), story.title), story.summary)
		out.line("")
		if err := newScene(s, s.machines[i], out).play(ctx, story); err != nil {
			return fmt.Errorf("the story %q went wrong: %w%s", story.title, err, s.warnings())
		}
	}
	out.line("\n%s", out.paint(bold+green,
		fmt.Sprintf("All %d outcomes were right, in %.0f s.", len(stories), time.Since(began).Seconds())))
	return nil
}
