package api

import (
	"golang.org/x/sync/semaphore"

	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"example.com/reeve/api/inventory"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

// upload is one inventory on its way in. All of it arrives before the database is asked anything, so a slow sender
// holds no transaction.
type upload struct {
	ctx   context.Context
	call  *call
	slots *importSlots
	// slot is the large or the small one, once it is held.
	slot *semaphore.Weighted

	reader       inventory.Reader
	spool        inventory.Spool
	digest       hash.Hash
	bytes, hosts int
	arrived      bool
	// rowErrors has the errors that hold whatever hosts are known, of the first rows, whose sizes add up to triedBytes.
	rowErrors  persistence.Imported
	triedBytes int
}

// startUpload waits for a place among the uploads. The caller ends the upload.
func (s *importSlots) startUpload(
	ctx context.Context, c *call, format inventory.Format, encoding textfile.Encoding,
) (*upload, error) {
	if err := s.uploads.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	// This is held until the answer has been sent, which can be large too.
	c.OnRelease(func() { s.uploads.Release(1) })
	u := &upload{ctx: ctx, call: c, slots: s, digest: sha256.New()}
	u.reader = inventory.Reader{Format: format, Encoding: encoding, Take: u.take}
	if encoding != textfile.UTF8 {
		// The same bytes in another encoding are another request. A UTF-8 file keeps the fingerprint that 0.1.0 stored.
		u.digest.Write([]byte(encoding))
	}
	return u, nil
}

func (u *upload) end() {
	if u.spool.Close(); u.slot != nil {
		u.slot.Release(1)
		u.slot = nil
	}
}

// receive reads the file and waits for its slot. Without an error, the rows are to be checked against the known hosts.
func (u *upload) receive() error {
	err := u.reader.Read(u)
	faults := &u.reader.Faults
	if err == nil && !faults.Unfinished && u.hosts > 0 && u.slot == nil {
		err = u.takeSlot()
	}
	var refusal *problem.Error
	switch {
	case faults.TooLarge:
		refusal = problem.New(wire.CodeTooLarge, faults.Error())
	case errors.Is(err, errSlotTaken):
		refusal = u.refusal(&u.rowErrors)
		refusal.Detail += "; " + inventory.SearchEnded + " early, since " + err.Error()
	case err != nil:
		return err
	case faults.Unfinished || u.hosts == 0:
		refusal = u.refusal(&u.rowErrors)
	default:
		return u.call.fingerprint(u.digest.Sum(nil))
	}
	if u.end(); !u.arrived {
		u.call.refuseEarly(refusal)
	}
	return refusal
}

// takeSlot waits for the small or the large slot. A large file that will be refused anyway does not wait.
func (u *upload) takeSlot() error {
	wanted := u.slots.large
	if u.bytes <= smallImportBytes && u.hosts <= smallImportHosts {
		wanted = u.slots.small
	}
	if wanted == u.slots.large && u.reader.Refused() {
		if !wanted.TryAcquire(1) {
			return errSlotTaken
		}
	} else if err := wanted.Acquire(u.ctx, 1); err != nil {
		return err
	}
	u.slot = wanted
	return nil
}

// Read gives the body, which may take as long as it likes, but may not stall: other imports wait for it.
func (u *upload) Read(p []byte) (int, error) {
	if u.bytes > smallImportBytes && u.slot == nil {
		// The wait is not the sender's stall.
		u.call.readWithin(importTimeout)
		if err := u.takeSlot(); err != nil {
			return 0, err
		}
	}
	u.call.readWithin(requestTimeout)
	n, err := u.call.request.Body.Read(p)
	u.bytes += n
	u.digest.Write(p[:n])
	if u.arrived = errors.Is(err, io.EOF); u.arrived {
		// From here on, a read that times out would cancel the request.
		u.call.readWithin(importTimeout)
	} else if err != nil {
		return n, unreadBody(err)
	}
	return n, err
}

func (u *upload) take(row inventory.Row) (refusals int, err error) {
	// Further down, an error is found nearly as soon by the check against the known hosts.
	if u.triedBytes < smallImportBytes {
		typed := importRow(row)
		u.triedBytes += typed.Size
		for _, refusal := range rowRefusals(typed) {
			u.rowErrors.Refuse(u.hosts, &typed, nil, refusal)
			refusals++
		}
	}
	u.hosts++
	return refusals, u.spool.Add(row)
}

func (u *upload) rows(yield func(persistence.ImportRow, error) bool) {
	for row, err := range u.spool.Rows() {
		if !yield(importRow(row), err) {
			return
		}
	}
}
