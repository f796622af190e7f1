package ipmi

import (
	"context"
	"errors"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

// consoleTimeouts is how a console finds out that it is dead: after a pause it asks the BMC, until that has been silent
// for too long.
type consoleTimeouts struct {
	pause time.Duration
	ask   retryPlan
}

var defaultConsoleTimeouts = consoleTimeouts{
	pause: 5 * time.Second, ask: retryPlan{250 * time.Millisecond, 5 * time.Second},
}

// console is Serial over LAN in a session of its own. One goroutine receives, and sleeps while the port is silent.
type console struct {
	client  *Client
	session *session
	// keys are the session's, which forgets them when it logs out.
	keys *keys
	// open ends with the console, and has the reason as its cause.
	open context.Context
	end  context.CancelCauseFunc
	// closed is closed once the port and the session have been given back.
	closed chan struct{}

	// active is set while the port is this session's. owner is what the BMC calls the session that has the port, or zero
	// if it does not say. Only the receiving goroutine uses them.
	active bool
	owner  uint32

	output output
	input  input
}

// OpenConsole activates Serial over LAN, and changes none of the BMC's settings.
func (c *Client) OpenConsole(
	ctx context.Context, access driver.Access, backlog driver.Backlog,
) (driver.Console, error) {
	if ctx.Err() != nil {
		return nil, ended(ctx).asError()
	}
	b := c.bmcAt(access.Address)
	s, f := c.logIn(ctx, b, access, nil)
	if f != nil {
		return nil, f.asError()
	}
	port := &console{
		client: c, session: s, keys: s.keys, closed: make(chan struct{}), output: newOutput(backlog), input: newInput(),
	}
	port.open, port.end = context.WithCancelCause(c.running)
	s.onSOL = port.receivePacket
	if f = port.start(ctx, backlog); f != nil {
		port.end(f.asError())
		inBackground(delayAfter(ctx), port.release)
		return nil, f.asError()
	}
	b.console.Store(port)
	go func() {
		port.end(port.watch().asError())
		port.release()
		b.console.CompareAndSwap(port, nil)
	}()
	return port, nil
}

func (c *console) start(ctx context.Context, backlog driver.Backlog) *failure {
	if f := c.activate(ctx); f != nil {
		return f
	}
	if f := c.sendFirstPacket(ctx, backlog); f != nil {
		return f
	}
	// A port that was lost meanwhile has been silent too, and may still hold its backlog.
	return c.checkPort(ctx, c.client.timeouts.untilTimeout())
}

func (c *console) sendFirstPacket(ctx context.Context, backlog driver.Backlog) *failure {
	if backlog.Discard {
		if backlog.Discarding != nil {
			backlog.Discarding()
		}
		return c.discardBacklog(ctx)
	}
	// A BMC may remember the last sequence number of the console before, and would take the first keys for a repeat.
	return c.sendEmptyPacket(ctx, 0)
}

// sendEmptyPacket is only for a console that is being opened. Not every BMC acknowledges such a packet.
func (c *console) sendEmptyPacket(ctx context.Context, operation uint8) *failure {
	const tries = 4
	packet := c.input.next(nil)
	packet.ControlByte = operation
	acknowledged := func() bool { return len(c.input.acknowledged) > 0 }
	for try := 0; try < tries && !acknowledged(); try++ {
		if f := c.send(ctx, packet); f != nil {
			return f
		}
		if f := c.listen(ctx, c.client.consoleTimeouts.ask.wait, acknowledged); f != nil {
			return f
		}
	}
	return nil
}

// watch receives until the console ends. Its questions also keep the session from going idle.
func (c *console) watch() *failure {
	for {
		if f := c.listen(c.open, c.client.consoleTimeouts.pause, func() bool { return false }); f != nil {
			return f
		}
		packets := c.output.packets
		// A BMC that is too busy to answer is alive as long as it passes output on.
		if f := c.checkPort(c.open, c.client.consoleTimeouts.ask); f != nil && (!f.silent || c.output.packets == packets) {
			return f
		}
	}
}

// listen receives for a while, or until done says so.
func (c *console) listen(ctx context.Context, longest time.Duration, done func() bool) *failure {
	_, f := c.session.receive(ctx, time.Now().Add(longest), func(datagram []byte) bool {
		c.session.open(datagram)
		return done()
	})
	return f
}

func (c *console) receivePacket(payload []byte) {
	const deactivating = 0x10
	var packet types.SOLPayloadPacket
	if packet.Unpack(payload) != nil {
		return
	}
	if packet.AckedSequenceNumber != 0 {
		c.input.acknowledge(packet)
	}
	if packet.SequenceNumber != 0 {
		c.acknowledge(c.output.take(packet))
	}
	if packet.ControlByte&deactivating != 0 && c.active {
		notice := c.lost()
		notice.Announced = true
		c.end(notice.asError())
	}
}

func (c *console) send(ctx context.Context, packet types.SOLPayloadPacket) *failure {
	return c.session.send(ctx, c.keys.seal(types.PayloadTypeSOL, packet.Pack()))
}

// Close may be called more than once.
func (c *console) Close() error {
	c.end(fail(driver.Temporary, "the console was closed").asError())
	<-c.closed
	return nil
}

// makeRoom gives the console's session up, for a BMC that has no other left.
func (c *console) makeRoom(ctx context.Context) {
	c.end(fail(driver.Temporary, "the console was closed: the BMC has no other session for power control").asError())
	select {
	case <-c.closed:
	case <-ctx.Done():
	}
}

// whyEnded is the error of reads and writes once the console has ended.
func (c *console) whyEnded() error {
	if reason, given := errors.AsType[*driver.BMCError](context.Cause(c.open)); given {
		return reason
	}
	return fail(driver.Temporary, "the console was closed, because Reeve is stopping").asError()
}
