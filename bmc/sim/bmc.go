package sim

import (
	"io"
	"net/http"
	"strings"
	"time"
)

// maxRequestBody bounds a request, and so a pushed firmware image.
const maxRequestBody = 64 << 20

// BMC is the management controller of a host or of one of its DPUs.
type BMC struct {
	m    *Machine
	slot int // 0 for the host, then the DPUs

	chassis *BMC   // the BMC that answers for this one, if another does
	guests  []*BMC // those for which this one answers

	faults faultSet
	account
	lan                       *lan // nil unless it speaks IPMI
	override, pendingOverride override
	otherMode                 bool // an override starts a UEFI machine in Legacy mode, or the reverse
	bootOptions               bootOptions
	etag                      int
	firmware                  []component
	tasks                     []*task
	taskCount                 int
	upAt                      time.Time // when a DPU's OS runs
	backAt                    time.Time // when the BMC has rebooted

	counts        Counts
	log           []Request
	powerLog      []PowerChange
	interruptions []Interruption
}

func newBMC(m *Machine, slot int) *BMC {
	b := &BMC{
		m: m, slot: slot, account: account{password: m.config.Password}, override: noOverride, pendingOverride: noOverride,
	}
	b.firmware = factoryFirmware(b.isDPU())
	return b
}

// call is a request that has been read whole.
type call struct {
	*http.Request
	path string
	body []byte
}

// changes is true of a request that acts on the machine, which a login or logout does not.
func (c call) changes() bool {
	return c.Method != http.MethodGet && c.Method != http.MethodHead && !strings.HasPrefix(c.path, sessionsPath)
}

// delivery is what becomes of a request on its way.
type delivery int

const (
	delivered delivery = iota
	dropped
	hung
	delayed
	replyDropped
	replyHung
)

// ServeHTTP answers a Redfish request. It drops a connection by panicking with http.ErrAbortHandler.
func (b *BMC) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b = b.front()
	c := call{Request: r, path: strings.TrimSuffix(r.URL.Path, "/")}
	if r.Body != nil && r.Body != http.NoBody {
		var err error
		if c.body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBody)); err != nil {
			refusal(http.StatusRequestEntityTooLarge, "PayloadTooLarge", "The body is too large or was cut short.").write(w)
			return
		}
	}
	fate := b.receive(c)
	slow := b.Pending(SlowReplies)
	// Half of a slow reply's time passes before the request takes effect, and half after.
	if slow {
		sleep(b.m.alive, b.m.config.Timing.SlowReply/2)
	}
	if fate == delayed {
		sleep(b.m.alive, b.m.config.Timing.LateWrite)
	}
	var answer reply
	if fate != dropped && fate != hung {
		answer = b.handle(c)
	}
	if answer.hangs {
		fate = replyHung
	}
	if fate == hung || fate == replyHung {
		select {
		case <-r.Context().Done():
		case <-b.m.alive.Done():
		}
	}
	if fate != delivered && fate != delayed {
		panic(http.ErrAbortHandler)
	}
	if slow {
		sleep(r.Context(), b.m.config.Timing.SlowReply/2)
	}
	answer.write(w)
}

func (b *BMC) handle(c call) reply {
	watch := b.watchOf(c)
	watch.tell(watch.before, 0)
	b.m.mu.Lock()
	answer := b.answer(c)
	b.record(c, answer.status)
	b.m.mu.Unlock()
	watch.tell(watch.after, answer.status)
	return answer
}

func (b *BMC) receive(c call) delivery {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.counts.Requests++
	if c.Method == http.MethodGet {
		b.counts.Reads++
	}
	unpowered := b.isDPU() && b.faults.has(DPUBMCUnpowered) && !b.dpuUp()
	switch turn := b.faults.turn(HangOrReset, 3); {
	case unpowered || time.Now().Before(b.backAt) || b.faults.strikes(Unreachable):
		return dropped
	case b.faults.strikes(Hang):
		return hung
	case turn >= 0 && (turn < 2 || c.changes()):
		b.faults.strikes(HangOrReset)
		return [...]delivery{dropped, hung, replyHung}[turn]
	case c.changes() && b.faults.strikes(LateWrite):
		return delayed
	case c.changes() && b.faults.strikes(LostReply), c.changesPassword() && b.faults.strikes(PasswordReplyLost):
		return replyDropped
	default:
		return delivered
	}
}

func (b *BMC) answer(c call) reply {
	if answer, busy := b.notReady(c); busy {
		return answer
	}
	switch {
	case c.path == "/redfish":
		return c.read(object{"v1": rootPath + "/"})
	case c.path == rootPath:
		return c.read(b.serviceRoot())
	case strings.HasPrefix(c.path, sessionServicePath) && b.faults.has(NoSessionService):
		return notFound(c)
	case c.path == sessionsPath && c.Method == http.MethodPost:
		return b.login(c)
	}
	if answer, ok := b.authenticate(c); !ok {
		return answer
	}
	if time.Now().Before(b.backAt.Add(b.m.config.Timing.Glitch/2)) && b.counts.Requests%2 == 0 {
		// Resources come and go for a while after the BMC's reboot.
		return notFound(c)
	}
	if query := c.URL.Query().Get("$expand"); query != "" && c.Method == http.MethodGet && !b.faults.has(NoExpand) {
		return b.routeExpanded(c, query)
	}
	return b.route(c)
}

func (b *BMC) route(c call) reply {
	service, rest, _ := strings.Cut(strings.TrimPrefix(c.path, rootPath+"/"), "/")
	switch service {
	case "Systems":
		return b.serveSystems(c, rest)
	case "Chassis":
		return b.serveChassis(c, rest)
	case "Managers":
		return b.serveManagers(c)
	case "SessionService":
		return b.serveSessions(c, rest)
	case "AccountService":
		return b.serveAccounts(c)
	case "UpdateService":
		return b.serveUpdates(c, rest)
	case "TaskService":
		return b.serveTasks(c, rest)
	case "JobService":
		return b.serveJobs(c, rest)
	default:
		return notFound(c)
	}
}

func (b *BMC) notReady(c call) (reply, bool) {
	turn := b.faults.turn(NotReady, 4)
	if turn < 0 {
		return reply{}, false
	}
	b.faults.strikes(NotReady)
	switch {
	case turn == 1:
		return refusal(http.StatusBadRequest, "IDRAC.2.8.SWC0700",
			"iDRAC is not ready. The configuration values cannot be accessed. Please retry after a few minutes."), true
	case turn == 2:
		return reply{status: http.StatusGatewayTimeout, html: "<html><body><h1>504 Gateway Time-out</h1></body></html>"}, true
	case turn == 3 && c.path == systemsPath:
		return c.read(collection(systemsPath, "ComputerSystem")), true
	default:
		info := message("ServiceTemporarilyUnavailable", "The service is temporarily unavailable. Retry in 1 seconds.")
		info["MessageArgs"] = []string{"1"}
		// ExtendedInfo is one object here, where the schema has a list.
		body := object{
			"error": object{
				"code": "IDRAC.2.8.SYS518", "message": "The data sources are unavailable.", "@Message.ExtendedInfo": info,
			},
		}
		return reply{status: http.StatusServiceUnavailable, body: body}.with("Retry-After", "1"), true
	}
}
