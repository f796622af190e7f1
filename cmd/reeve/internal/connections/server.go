package connections

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// Deadlines of every request. A handler that needs longer moves its own with an [http.ResponseController].
const (
	// headerTimeout also bounds a TLS handshake.
	headerTimeout = 10 * time.Second
	readTimeout   = 30 * time.Second
	writeTimeout  = time.Minute
	idleTimeout   = 2 * time.Minute
)

const (
	// hijackedGrace is how long a shutdown waits for hijacked connections to be closed by their handlers.
	hijackedGrace  = 2 * time.Second
	maxHeaderBytes = 64 << 10
	// maxStreams is the requests at once on one HTTP/2 connection.
	maxStreams = 100
	// receiveWindow is how much of its bodies an HTTP/2 connection may send before a handler reads them.
	receiveWindow = 256 << 10
	maxFrameBytes = 16 << 10
)

// Options configure a server.
type Options struct {
	// Max is how many connections may be open.
	Max int
	// MaxUnkept is how many of those may be open without being kept.
	MaxUnkept int
	// TLS is nil for plain HTTP.
	TLS    *tls.Config
	Logger *slog.Logger
}

// Server is an HTTP server on one listener.
type Server struct {
	*http.Server
	listener net.Listener
	// accepted is listener, below TLS.
	accepted *listener
}

// NewServer takes over the listener.
func NewServer(inner net.Listener, next http.Handler, options Options) *Server {
	l := newListener(inner, options)
	s := &Server{listener: l, accepted: l, Server: &http.Server{
		Handler:           handler{l, next},
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReadFrameSize: maxFrameBytes, WriteByteTimeout: writeTimeout,
			MaxReceiveBufferPerConnection: receiveWindow, MaxReceiveBufferPerStream: receiveWindow,
		},
		ErrorLog: slog.NewLogLogger(options.Logger.Handler(), slog.LevelWarn),
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, connInContext{}, unwrap(c))
		},
		ConnState: func(c net.Conn, state http.ConnState) { unwrap(c).noteState(state) },
	}}
	if options.TLS != nil {
		s.listener = tls.NewListener(l, options.TLS)
	}
	s.RegisterOnShutdown(l.closeUnused)
	return s
}

// Run serves until the server is shut down, and then returns [http.ErrServerClosed].
func (s *Server) Run() error { return s.Serve(s.listener) }

// Shutdown is that of [http.Server], which leaves out hijacked connections such as WebSockets. Those get a moment to
// say why they end, before the process does.
func (s *Server) Shutdown(ctx context.Context) error {
	if err := s.Server.Shutdown(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hijackedGrace)
	defer cancel()
	for len(s.accepted.all()) > 0 && ctx.Err() == nil {
		time.Sleep(hijackedGrace / 200)
	}
	s.accepted.closeAll()
	return nil
}

// Close also closes the hijacked connections.
func (s *Server) Close() error {
	defer s.accepted.closeAll()
	return s.Server.Close()
}

type connInContext struct{}

// Keep takes the context of a request to a [Server], and keeps its connection from being closed to make room until
// release is called, which must happen once. Any other context has no connection to keep.
func Keep(ctx context.Context) (release func()) {
	c, ok := ctx.Value(connInContext{}).(*conn)
	if !ok {
		return func() {}
	}
	c.keep()
	return c.release
}

func unwrap(c net.Conn) *conn {
	if secure, ok := c.(*tls.Conn); ok {
		c = secure.NetConn()
	}
	return c.(*conn)
}
