package ipmi

import (
	"bytes"
	"context"
	"math"
	"sync"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

const (
	// maxUnread is how much output is held for a slow reader. The BMC is then kept waiting, and drops what it cannot hold.
	maxUnread = 8 << 10

	// A backlog has ended after a silence, or is taken to have ended.
	backlogSilence = 100 * time.Millisecond
	longestBacklog = 3 * time.Second
	// mostLiveBytes is nearly twice what a serial line of 115,200 baud carries in that time.
	mostLiveBytes = 64 << 10
)

// output is what the machine has printed.
type output struct {
	arrived chan struct{}

	mu         sync.Mutex
	unread     []byte
	discarding bool
	discarded  int
	// last is the newest packet that was taken, and withheld says that the BMC has not been told.
	last     types.SOLPayloadPacket
	withheld bool
	// packets counts those with characters, repeated ones too. Only the receiving goroutine uses it.
	packets int
}

func newOutput(backlog driver.Backlog) output {
	return output{arrived: make(chan struct{}, 1), discarding: backlog.Discard}
}

// ack acknowledges characters of a packet. The zero ack is not sent.
type ack struct{ sequence, count uint8 }

func (o *output) take(packet types.SOLPayloadPacket) ack {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(packet.CharacterData) > 0 {
		o.packets++
	}
	if o.withheld {
		return ack{}
	}
	// A repeated packet may have grown. It gets the same ack as before, so that the BMC sends the rest anew whichever
	// of the two acks it hears.
	repeated := packet.SequenceNumber == o.last.SequenceNumber &&
		bytes.HasPrefix(packet.CharacterData, o.last.CharacterData)
	if !repeated {
		packet.CharacterData = packet.CharacterData[:min(len(packet.CharacterData), math.MaxUint8)]
		o.last = packet
		if o.discarding {
			o.discarded += len(packet.CharacterData)
		} else {
			o.unread = append(o.unread, packet.CharacterData...)
			signal(o.arrived)
		}
		if o.withheld = len(o.unread)+math.MaxUint8 > maxUnread; o.withheld {
			return ack{}
		}
	}
	return o.lastAck()
}

func (o *output) lastAck() ack {
	return ack{o.last.SequenceNumber, uint8(len(o.last.CharacterData))}
}

// give also returns the ack that was withheld, once there is room again.
func (o *output) give(into []byte) (count int, owed ack) {
	o.mu.Lock()
	defer o.mu.Unlock()
	count = copy(into, o.unread)
	if o.unread = o.unread[count:]; len(o.unread) == 0 {
		o.unread = nil
	}
	if o.withheld && len(o.unread)+math.MaxUint8 <= maxUnread {
		o.withheld, owed = false, o.lastAck()
	}
	return count, owed
}

// restart is for a new activation, whose sequence numbers begin again.
func (o *output) restart() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last, o.withheld = types.SOLPayloadPacket{}, false
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (c *console) acknowledge(a ack) {
	if a.sequence != 0 {
		// The BMC repeats a packet whose ack does not arrive.
		_ = c.send(c.open, types.SOLPayloadPacket{AckedSequenceNumber: a.sequence, AcceptedCharacterCount: a.count})
	}
}

// Read gives what arrived before the console ended, and only then the reason for its end.
func (c *console) Read(into []byte) (int, error) {
	for {
		hadEnded := c.open.Err() != nil
		count, owed := c.output.give(into)
		c.acknowledge(owed)
		if count > 0 || len(into) == 0 {
			return count, nil
		}
		if hadEnded {
			return 0, c.whyEnded()
		}
		select {
		case <-c.output.arrived:
		case <-c.open.Done():
		}
	}
}

// discardBacklog asks the BMC to drop what it holds, and drops what comes at once, since not every BMC obeys. A silence
// after output may be only a lost datagram, so it asks again until nothing has come.
func (c *console) discardBacklog(ctx context.Context) *failure {
	const flushOutbound = 0x01
	deadline := time.Now().Add(longestBacklog)
	for seen := -1; seen != c.output.packets && time.Now().Before(deadline); {
		seen = c.output.packets
		if f := c.sendEmptyPacket(ctx, flushOutbound); f != nil {
			return f
		}
		if f := c.awaitSilence(ctx, deadline); f != nil {
			return f
		}
	}
	if !time.Now().Before(deadline) && c.output.discarded > mostLiveBytes {
		return fail(driver.Temporary, "the BMC is still sending output that it has kept, which may be an earlier tenant's")
	}
	c.output.discarding = false
	return nil
}

func (c *console) awaitSilence(ctx context.Context, deadline time.Time) *failure {
	for seen := -1; seen != c.output.packets && time.Now().Before(deadline); {
		seen = c.output.packets
		wait := min(backlogSilence, time.Until(deadline))
		if f := c.listen(ctx, wait, func() bool { return c.output.packets != seen }); f != nil {
			return f
		}
	}
	return nil
}
