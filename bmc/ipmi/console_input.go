package ipmi

import (
	"sync"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

const (
	escape          = 0x1b
	solHeaderBytes  = 4
	maxSOLSequence  = 15
	maxPacketChars  = 200
	safePacketChars = 16
)

// input is what is typed into the machine. One packet at a time is under way.
type input struct {
	// writing guards packetChars and afterEscape.
	writing     sync.Mutex
	packetChars int
	// afterEscape is set while the last byte that the BMC took may be an ESC, as one of an earlier console may.
	afterEscape bool

	mu       sync.Mutex
	sequence uint8
	// acknowledged holds the BMC's answer to the packet of that sequence number.
	acknowledged chan types.SOLPayloadPacket
}

func newInput() input {
	return input{packetChars: safePacketChars, afterEscape: true, acknowledged: make(chan types.SOLPayloadPacket, 1)}
}

// limitPackets takes the BMC's word on the size of a packet, unless that is none.
func (i *input) limitPackets(payloadBytes int) {
	if payloadBytes > solHeaderBytes {
		i.packetChars = min(payloadBytes-solHeaderBytes, maxPacketChars)
	}
}

func (i *input) next(characters []byte) types.SOLPayloadPacket {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.sequence = i.sequence%maxSOLSequence + 1
	select {
	case <-i.acknowledged:
	default:
	}
	return types.SOLPayloadPacket{SequenceNumber: i.sequence, CharacterData: characters}
}

func (i *input) acknowledge(answer types.SOLPayloadPacket) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if answer.AckedSequenceNumber == i.sequence && len(i.acknowledged) == 0 {
		i.acknowledged <- answer
	}
}

// addressesBMC says whether a byte after ESC makes a sequence that a BMC may obey: ESC ( hands the serial line to the
// BMC's own command line, and ESC R ESC r ESC R resets the machine.
func addressesBMC(b byte) bool { return b == '(' || b == 'R' }

// harmlessStart is the longest start of the text that fits a packet, and completes no such sequence.
func (i *input) harmlessStart(text []byte) []byte {
	text = text[:min(len(text), i.packetChars)]
	afterEscape := i.afterEscape
	for at, b := range text {
		if afterEscape && addressesBMC(b) {
			return text[:at]
		}
		afterEscape = b == escape
	}
	return text
}

// Write puts a NUL, which terminals ignore, into each sequence that is meant for the BMC.
func (c *console) Write(text []byte) (written int, err error) {
	c.input.writing.Lock()
	defer c.input.writing.Unlock()
	for written < len(text) {
		characters := c.input.harmlessStart(text[written:])
		separating := len(characters) == 0
		if separating {
			characters = []byte{0}
		}
		taken, err := c.deliver(characters)
		if err != nil {
			return written, err
		}
		c.input.afterEscape = characters[taken-1] == escape
		if !separating {
			written += taken
		}
	}
	return written, nil
}

// deliver returns once the BMC has taken at least one of the characters.
func (c *console) deliver(characters []byte) (taken int, err error) {
	p := c.client.consoleTimeouts.ask
	for waited := time.Duration(0); waited < p.total; waited += p.wait {
		answer, err := c.sendUntilAnswered(c.input.next(characters))
		if err != nil {
			return 0, err
		}
		if count := int(answer.AcceptedCharacterCount); count > 0 {
			return min(count, len(characters)), nil
		}
		if !answer.NACK {
			// Some BMCs leave the count out when they take everything.
			return len(characters), nil
		}
		select {
		case <-time.After(p.wait):
		case <-c.open.Done():
			return 0, c.whyEnded()
		}
	}
	return 0, fail(driver.Temporary, "the machine's serial port takes no input; the machine may be off").asError()
}

// sendUntilAnswered repeats a packet under one sequence number, by which the BMC takes it only once. Without an answer
// nobody knows which number the BMC expects next, so the console ends.
func (c *console) sendUntilAnswered(packet types.SOLPayloadPacket) (types.SOLPayloadPacket, error) {
	p := c.client.consoleTimeouts.ask
	for sendings, left := 1, p.total; left > 0; sendings++ {
		if f := c.send(c.open, packet); f != nil {
			c.end(f.asError())
		}
		select {
		case answer := <-c.input.acknowledged:
			return answer, nil
		case <-c.open.Done():
			return types.SOLPayloadPacket{}, c.whyEnded()
		case <-time.After(p.after(sendings)):
			left -= p.after(sendings)
		}
	}
	c.end(fail(driver.Temporary, "the BMC did not acknowledge the console's input within %s", p.total).asError())
	return types.SOLPayloadPacket{}, c.whyEnded()
}
