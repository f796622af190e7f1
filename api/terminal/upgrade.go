package terminal

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
)

// CheckUpgrade refuses what [Serve] would. The library has no check apart from accepting, so it is given a response
// that goes nowhere.
func CheckUpgrade(request *http.Request) error {
	response := &dryRunResponse{header: http.Header{}}
	_, err := websocket.Accept(response, request, nil)
	switch {
	case errors.Is(err, errDryRun):
		return nil
	case response.status == http.StatusForbidden:
		return problem.New(wire.CodeForbidden,
			"the request's Origin is not this server, and another site's page may not attach to a console")
	}
	const shown = 200
	return problem.New(wire.CodeMalformed, "this route takes only a WebSocket upgrade over HTTP/1.1, which any proxy "+
		"must pass on; console-log has the recording as text ("+spec.Printable(errors.Unwrap(err).Error(), shown)+")")
}

var errDryRun = errors.New("the handshake was only checked")

type dryRunResponse struct {
	header http.Header
	status int
}

func (r *dryRunResponse) Header() http.Header                          { return r.header }
func (r *dryRunResponse) WriteHeader(status int)                       { r.status = status }
func (r *dryRunResponse) Write(body []byte) (int, error)               { return len(body), nil }
func (r *dryRunResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) { return nil, nil, errDryRun }

// upgrade answers the handshake. It also gives the connection below the WebSocket, whose deadlines the library lacks.
func upgrade(
	w http.ResponseWriter, request *http.Request, options *websocket.AcceptOptions,
) (*websocket.Conn, net.Conn, error) {
	response := &upgradeResponse{ResponseWriter: w}
	socket, err := websocket.Accept(response, request, options)
	return socket, response.conn, err
}

type upgradeResponse struct {
	http.ResponseWriter
	conn net.Conn
}

func (r *upgradeResponse) WriteHeader(status int) {
	r.ResponseWriter.WriteHeader(status)
	// gin holds the status back until there is a body.
	if held, ok := r.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		held.WriteHeaderNow()
	}
}

func (r *upgradeResponse) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(r.ResponseWriter).Hijack()
	r.conn = conn
	return pacedConn{conn, rate.NewLimiter(socketBytesPerSecond, socketBytesPerSecond)}, buffered, err
}

// socketBytesPerSecond is more than a serial line takes. It bounds the cost of frames that never reach one: pings,
// empty messages, and the input of a terminal that only watches.
const socketBytesPerSecond = 16 << 10

type pacedConn struct {
	net.Conn
	pace *rate.Limiter
}

func (c pacedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p[:min(len(p), c.pace.Burst())])
	time.Sleep(c.pace.ReserveN(time.Now(), n).Delay())
	return n, err
}
