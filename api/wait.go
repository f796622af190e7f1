package api

import (
	"context"
	"fmt"
	"time"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

type instanceReading struct {
	ID   string `path:"id"`
	Wait string `query:"wait" doc:"Answers once the instance is Ready, Failed or Rescue, with 404 once it has ended, and otherwise as it is after this Go duration. At most 1h." example:"60s"`
}

func (s *instanceService) getInstance(ctx context.Context, c *call, in *instanceReading) (wire.Instance, error) {
	if in.Wait == "" {
		return s.readInstance(ctx, c, in.ID)
	}
	timeout, err := time.ParseDuration(in.Wait)
	if err != nil || timeout < 0 || timeout > wire.MaxWait {
		return wire.Instance{}, problem.Invalid("wait",
			fmt.Sprintf("must be a duration such as 60s or 10m, and at most %s", wire.MaxWait))
	}
	// Listen before looking, so that no change falls between the two.
	settled, stop := s.watchers.feed.Await(in.ID)
	defer stop()
	host, err := s.store.Instance(ctx, in.ID, c.OwnTenant())
	if err != nil {
		return wire.Instance{}, err
	}
	if wire.Status(host.InstanceStatus()).Settled() {
		return s.showInstanceAlone(c, &host), nil
	}
	if err := c.BecomeWatch(); err != nil {
		return wire.Instance{}, err
	}
	token, err := s.watchers.watchToken(ctx, c)
	if err != nil {
		return wire.Instance{}, err
	}
	c.writeWithin(timeout + requestTimeout + answerTimeout)
	return s.waitFor(token, c, in.ID, settled, timeout)
}

// waitFor holds no connection to the database, and outlasts the time limit of other requests.
func (s *instanceService) waitFor(
	token context.Context, c *call, id string, settled <-chan struct{}, timeout time.Duration,
) (wire.Instance, error) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for timeUp := false; ; {
		select {
		case <-settled:
		case <-timer.C:
			timeUp = true
		case <-token.Done():
			return wire.Instance{}, context.Cause(token)
		case <-c.request.Context().Done():
			return wire.Instance{}, c.request.Context().Err()
		case <-s.watchers.closing.Done():
			return wire.Instance{}, shuttingDown()
		}
		if instance, err := s.readInstanceAgain(c, id); err != nil || timeUp || instance.Status.Settled() {
			return instance, err
		}
		c.ReleasePermits()
	}
}

// readInstanceAgain checks the token second, so that an ended one learns nothing from after its end.
func (s *instanceService) readInstanceAgain(c *call, id string) (wire.Instance, error) {
	ctx, cancel := context.WithTimeout(c.WithDatabase(c.request.Context()), requestTimeout)
	defer cancel()
	if err := c.Run(ctx); err != nil {
		return wire.Instance{}, err
	}
	instance, err := s.readInstance(ctx, c, id)
	if ended := s.watchers.tokens.Recheck(ctx, &c.Caller); ended != nil {
		return wire.Instance{}, ended
	}
	return instance, err
}

func (s *instanceService) readInstance(ctx context.Context, c *call, id string) (wire.Instance, error) {
	host, err := s.store.Instance(ctx, id, c.OwnTenant())
	if err != nil {
		return wire.Instance{}, err
	}
	s.addLiveProgress(ctx, c, &host)
	return s.showInstanceAlone(c, &host), nil
}
