package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/terminal"
	"example.com/reeve/api/wire"
)

// serialConsoleService serves the machines' serial consoles, and their recordings.
type serialConsoleService struct {
	*service
	watchers       *watchers
	droppedReaders prometheus.Counter
}

func (s *serialConsoleService) addRoutes(rt *router) {
	handleRaw(rt, terminalRoute(route{
		id: "attachHostConsole", path: "/hosts/{name}/console", permission: auth.ChangeHosts,
		summary: "Attach a terminal to a host's serial console",
	}), s.attachToHost)
	handleRaw(rt, terminalRoute(route{
		id: "attachInstanceConsole", path: "/instances/{id}/console", permission: auth.ChangeInstances,
		summary: "Attach a terminal to an instance's serial console",
	}), s.attachToInstance)
	handleRaw(rt, consoleLogRoute(route{
		id: "getHostConsoleLog", path: "/hosts/{name}/console-log", permission: auth.ReadHosts,
		summary: "Read the recording of a host's serial console",
	}), s.hostLog)
	handleRaw(rt, consoleLogRoute(route{
		id: "getInstanceConsoleLog", path: "/instances/{id}/console-log", permission: auth.ReadInstances,
		summary: "Read what the serial console has recorded during an instance",
	}), s.instanceLog)
}

func terminalRoute(r route) route {
	r.method, r.status = http.MethodGet, http.StatusSwitchingProtocols
	r.description = "A WebSocket, over HTTP/1.1. Binary messages from the server are the machine's bytes, control " +
		"sequences included, and text messages are Reeve's notices. Messages of both kinds from the client are typed on " +
		"the console, if this terminal has the keyboard. Attaching is an event.\n\n" +
		fmt.Sprintf("The server pings every %.0f s, and drops a client that is silent for %.0f s or takes no output for "+
			"%.0f s. ", wire.ConsolePing.Seconds(), wire.ConsoleSilence.Seconds(), terminal.StallTimeout.Seconds()) +
		"When it ends a session, its last notice is `" + wire.ConsoleEnded + "REASON`. The close code is then 1000 if " +
		"the host or the instance no longer allows the session, 1008 if the token has ended, and 1001 if a node is away."
	r.document = func(operation *huma.Operation) {
		operation.Responses["101"] = &huma.Response{Description: "The terminal is attached."}
	}
	return r
}

// Attaching is how a terminal is attached.
type Attaching struct {
	Force bool `query:"force" doc:"Takes the keyboard from the terminal that has it. Otherwise a later terminal only watches."`
}

type hostAttaching struct {
	Name string `path:"name"`
	Attaching
}

func (s *serialConsoleService) attachToHost(
	ctx context.Context, c *call, in *hostAttaching,
) (*huma.StreamResponse, error) {
	if _, err := s.store.Host(ctx, in.Name); err != nil {
		return nil, err
	}
	return s.attach(ctx, c, actors.ConsoleRequest{Host: in.Name, Force: in.Force})
}

type instanceAttaching struct {
	ID string `path:"id"`
	Attaching
}

func (s *serialConsoleService) attachToInstance(
	ctx context.Context, c *call, in *instanceAttaching,
) (*huma.StreamResponse, error) {
	host, err := s.store.Instance(ctx, in.ID, c.OwnTenant())
	if err != nil {
		return nil, err
	}
	return s.attach(ctx, c, actors.ConsoleRequest{Host: host.Name, InstanceID: in.ID, Force: in.Force})
}

// attach makes every check of its own before it asks the host, which commits an event and may move the keyboard.
func (s *serialConsoleService) attach(
	ctx context.Context, c *call, request actors.ConsoleRequest,
) (*huma.StreamResponse, error) {
	if err := terminal.CheckUpgrade(c.request); err != nil {
		return nil, err
	}
	if s.watchers.closing.Err() != nil {
		return nil, shuttingDown()
	}
	if err := c.BecomeTerminal(); err != nil {
		return nil, err
	}
	if err := c.AwaitHost(ctx); err != nil {
		return nil, err
	}
	defer c.ReleasePermits()
	token, err := s.watchers.watchToken(ctx, c)
	if err != nil {
		return nil, err
	}
	request.Caller, request.ByTenant = c.asCaller(), c.Tenant
	attached, err := s.fleet.AttachConsole(ctx, request)
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		if stalled := terminal.Serve(token, s.watchers.closing, c.response, c.request, attached); stalled {
			s.droppedReaders.Inc()
		}
	}}, nil
}

const consoleLogType = "text/plain; charset=utf-8"

func consoleLogRoute(r route) route {
	r.method = http.MethodGet
	r.description = "The last lines that were recorded, without control sequences and boot tokens. It is empty if there " +
		"are none yet, and `wrong-state` if the host also has no serial console."
	r.document = func(operation *huma.Operation) {
		operation.Responses["200"] = &huma.Response{Description: "Lines of UTF-8 text, the oldest first.",
			Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}}
	}
	return r
}

func (s *serialConsoleService) hostLog(ctx context.Context, c *call, in *named) (*huma.StreamResponse, error) {
	record, err := s.store.Host(ctx, in.Name)
	if err != nil {
		return nil, err
	}
	return s.consoleLog(ctx, c, &record.Host, "")
}

func (s *serialConsoleService) instanceLog(ctx context.Context, c *call, in *identified) (*huma.StreamResponse, error) {
	host, err := s.store.Instance(ctx, in.ID, c.OwnTenant())
	if err != nil {
		return nil, err
	}
	return s.consoleLog(ctx, c, &host, in.ID)
}

func (s *serialConsoleService) consoleLog(
	ctx context.Context, c *call, host *lifecycle.Host, instanceID string,
) (*huma.StreamResponse, error) {
	text, err := s.store.ConsoleLog(ctx, host.Name, instanceID)
	if err != nil {
		return nil, err
	}
	if text == "" && !host.HasConsole() {
		return nil, problem.New(wire.CodeWrongState, "host "+host.Name+" has no serial console, so nothing has been "+
			"recorded; an operator can give it one with: reeve host update "+host.Name+" --bmc-console ipmi://ADDRESS")
	}
	return &huma.StreamResponse{Body: func(huma.Context) {
		c.response.Header().Set("Content-Type", consoleLogType)
		_, _ = answerWriter{c}.Write([]byte(text)) // This fails only if the caller has left, or has been refused.
	}}, nil
}
