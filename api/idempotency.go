package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

const (
	keyHeader    = "Idempotency-Key"
	replayHeader = "Idempotency-Replayed"
	maxKeyLength = 255
	// DefaultKeyRetention is how long an idempotency key is kept.
	DefaultKeyRetention = 24 * time.Hour
)

func idempotencyOf(c *call) (*actors.IdempotencyRecord, error) {
	keys := c.request.Header.Values(keyHeader)
	if len(keys) == 0 {
		return nil, nil
	}
	if key := keys[0]; len(keys) > 1 || key == "" || len(key) > maxKeyLength ||
		strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, problem.Invalid(keyHeader,
			fmt.Sprintf("must be given once, as 1 to %d printable ASCII characters, such as a UUID", maxKeyLength))
	}
	return &actors.IdempotencyRecord{Scope: c.Label(), Key: keys[0]}, nil
}

// fingerprint adds to what a key stands for. It takes the input as parsed, so a retry may order
// and space its JSON differently.
func (c *call) fingerprint(parts ...any) error {
	if c.idempotency == nil {
		return nil
	}
	encoded, err := json.Marshal(parts)
	if err != nil {
		return fmt.Errorf("fingerprinting a request: %w", err)
	}
	c.fingerprintInput = append(c.fingerprintInput, encoded)
	c.idempotency.Fingerprint = c.fingerprintInput.sum([]byte(c.gate.secretKey))
	return nil
}

// fingerprintInput is the JSON of each addition to a fingerprint.
type fingerprintInput [][]byte

func (in fingerprintInput) sum(secretKey []byte) (sum []byte) {
	for _, encoded := range in {
		mac := hmac.New(sha256.New, secretKey)
		mac.Write(sum)
		mac.Write(encoded)
		mac.Write([]byte("\n"))
		sum = mac.Sum(nil)
	}
	return sum
}

// isRetry says whether the call is the request that its key was first used for.
func (s *service) isRetry(ctx context.Context, c *call, stored []byte) (bool, error) {
	if len(stored) > 0 {
		return hmac.Equal(stored, c.idempotency.Fingerprint), nil
	}
	earlier, err := s.store.EarlierFingerprint(ctx, c.idempotency.Scope, c.idempotency.Key)
	return earlier != nil && hmac.Equal(earlier.Fingerprint, c.fingerprintInput.sum(earlier.SecretKey)), err
}

// once carries out a change that commits the call's idempotency record with its hosts,
// unless it has been carried out before.
func (s *service) once(
	ctx context.Context, c *call, change func() ([]lifecycle.Host, error),
) ([]lifecycle.Host, error) {
	return replayOr(ctx, s, c, change, func() ([]lifecycle.Host, []byte, error) {
		replay, _, err := s.store.Replay(ctx, c.idempotency.Scope, c.idempotency.Key)
		return replay.Hosts, replay.Fingerprint, err
	})
}

// onceAnswered is once for a change that commits its answer.
func onceAnswered[T any](ctx context.Context, s *service, c *call, change func() (T, error)) (T, error) {
	return replayOr(ctx, s, c, change, func() (answer T, fingerprint []byte, err error) {
		fingerprint, err = s.store.ReplayAnswer(ctx, c.idempotency.Scope, c.idempotency.Key, &answer)
		return answer, fingerprint, err
	})
}

func replayOr[T any](
	ctx context.Context, s *service, c *call, change func() (T, error), lookUp func() (T, []byte, error),
) (T, error) {
	if c.idempotency == nil {
		return change()
	}
	first, fingerprint, err := lookUp()
	if err == nil && fingerprint == nil {
		c.fingerprintInput = nil // It can be large, and a concurrent retry has the same secret key.
		result, changeErr := change()
		if changeErr == nil {
			return result, nil
		}
		// The change may have traded its permit for one to wait for a host, or failed to get any.
		if c.Run(ctx) != nil {
			return *new(T), changeErr
		}
		// A concurrent retry may have committed first, and be the very reason for the refusal.
		if first, fingerprint, err = lookUp(); err == nil && fingerprint == nil {
			err = changeErr
		}
	}
	if err != nil {
		return *new(T), err
	}
	switch retry, err := s.isRetry(ctx, c, fingerprint); {
	case err != nil:
		return *new(T), err
	case !retry:
		return *new(T), problem.ForField(wire.CodeKeyReused, keyHeader,
			"has been used for another request; make a new key for each new request")
	}
	c.response.Header().Set(replayHeader, "true")
	return first, nil
}

// onceForHost is once for a change of one host.
func (s *service) onceForHost(
	ctx context.Context, c *call, change func() (lifecycle.Host, error),
) (*lifecycle.Host, error) {
	hosts, err := s.once(ctx, c, func() ([]lifecycle.Host, error) {
		host, err := change()
		return []lifecycle.Host{host}, err
	})
	if err != nil {
		return nil, err
	}
	return &hosts[0], nil
}
