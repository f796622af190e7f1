package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// consoleHost racks a machine that has a serial console, by IPMI unless the config asks for SOL beside Redfish.
func (s *site) consoleHost(config sim.Config) *sim.Machine {
	s.t.Helper()
	config.IPMI, config.Number = !config.SOL, int(s.machines.Add(1))
	m := sim.New(config)
	addresses := must(s.network.Attach(m))(s.t)
	must(s.admin.AddHost(s.t.Context(), wire.NewHost{Name: m.Name(), HostFields: wire.HostFields{
		MACs: m.MACs(), BMC: wire.BMCFields{
			Address: &addresses.Host, Console: &addresses.Console,
			Username: new(sim.DefaultUsername), Password: new(sim.DefaultPassword),
		},
	}}))(s.t)
	s.awaitFreeHost(m.Name())
	return m
}

func (s *site) awaitFreeHost(name string) {
	s.t.Helper()
	eventually(s.t, name+" to be free", func() bool {
		host := must(s.admin.Host(s.t.Context(), name))(s.t)
		return host.State == "Ready" && !host.ReadingHardware
	})
}

// rentRecorded gives an instance that stays in its install, once what its machine prints is recorded for it.
func (s *site) rentRecorded(tenant *client.Client, m *sim.Machine) wire.Instance {
	s.t.Helper()
	instance := must(tenant.CreateInstance(s.t.Context(), idle("web")))(s.t)
	eventually(s.t, "the recording to begin", func() bool {
		m.WriteSerial([]byte("recorded\r\n"))
		return m.Status().Power == sim.On &&
			strings.Contains(must(tenant.InstanceConsoleLog(s.t.Context(), instance.ID))(s.t), "recorded")
	})
	return instance
}

func (s *site) attachments() int {
	return s.count(`SELECT count(*) FROM events WHERE kind = 'console-attached'`)
}

// viewer is a terminal that is being read.
type viewer struct {
	*client.Terminal
	t                *testing.T
	printed, notices transcript
	ended            chan error
}

func view(terminal *client.Terminal, err error) func(*testing.T) *viewer {
	return func(t *testing.T) *viewer {
		t.Helper()
		check(t, err)
		v := &viewer{Terminal: terminal, t: t, ended: make(chan error, 1)}
		t.Cleanup(v.Close)
		go func() {
			for {
				output, err := v.Read(context.Background())
				if err != nil {
					v.ended <- err
					return
				}
				_, _ = v.printed.Write(output.Data)
				_, _ = v.notices.Write([]byte(output.Notice))
			}
		}()
		return v
	}
}

func (v *viewer) sees(text string) {
	v.t.Helper()
	eventually(v.t, "the terminal to show "+text, func() bool { return strings.Contains(v.printed.String(), text) })
}

func (v *viewer) isTold(text string) *viewer {
	v.t.Helper()
	eventually(v.t, "the notice "+text, func() bool { return strings.Contains(v.notices.String(), text) })
	return v
}

func (v *viewer) connected() *viewer {
	v.t.Helper()
	return v.isTold("connected to the serial port")
}

// types returns once the keys have reached the machine, or have been dropped.
func (v *viewer) types(keys string) {
	v.t.Helper()
	check(v.t, v.Write(v.t.Context(), []byte(keys)))
	check(v.t, v.Flush(v.t.Context()))
}

func (v *viewer) endsWith(code wire.Code, reason string) {
	v.t.Helper()
	eventually(v.t, "the session to end", func() bool { return len(v.ended) > 0 })
	err := <-v.ended
	if ended, _ := errors.AsType[*client.SessionEndedError](err); ended == nil || ended.Code != code ||
		!strings.Contains(ended.Reason, reason) {
		v.t.Errorf("ended with %#v, want %s and %q", err, code, reason)
	}
}

func expectTyped(t *testing.T, m *sim.Machine, want string) {
	t.Helper()
	eventually(t, "the keys to arrive", func() bool { return len(m.Typed()) >= len(want) })
	if got := string(m.Typed()); got != want {
		t.Errorf("the machine got %q, want %q", got, want)
	}
}

func (n *node) awaitMetrics(lines ...string) {
	n.t.Helper()
	for _, line := range lines {
		eventually(n.t, line, func() bool {
			return strings.Contains(n.send("", http.MethodGet, "/metrics", "").body, "\n"+line+"\n")
		})
	}
}
