package wire

import "time"

const (
	// ConsolePing is how often the server pings an attached terminal.
	ConsolePing = 15 * time.Second
	// ConsoleSilence is how long either end of a terminal's WebSocket waits for a sign of the other.
	ConsoleSilence = 4 * ConsolePing
	// ConsoleEnded starts a session's last notice. The rest is why it ended, of which a close frame may hold only a part.
	ConsoleEnded = "the session has ended: "
)
