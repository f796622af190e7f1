package api

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/cloudinit"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
)

const batchTimeout = 5 * time.Minute

// instanceService serves instances and the actions on them.
type instanceService struct {
	*service
	watchers *watchers
}

func (s *instanceService) addRoutes(rt *router) {
	handle(rt, route{
		id: "createInstance", method: http.MethodPost, path: "/instances",
		permission: auth.ChangeInstances, status: http.StatusCreated, takesKey: true,
		summary: "Rent a host, and install it",
	}, s.createInstance)
	handleList[wire.Instance](rt, route{
		id: "createInstances", method: http.MethodPost, path: "/instances/batch",
		permission: auth.ChangeInstances, status: http.StatusCreated, takesKey: true,
		timeout: batchTimeout,
		summary: "Rent several hosts, all or nothing",
	}, s.createBatch)
	handleList[wire.Instance](rt, route{
		id: "listInstances", method: http.MethodGet, path: "/instances",
		permission: auth.ReadInstances, heavy: unlessNamed,
		summary: "List instances by tenant and name",
	}, s.listInstances)
	handle(rt, route{
		id: "getInstance", method: http.MethodGet, path: "/instances/{id}",
		permission: auth.ReadInstances,
		summary:    "Read an instance, or wait for it",
	}, s.getInstance)
	s.addChangeRoutes(rt)
	s.addRescueRoutes(rt)
}

func (s *instanceService) createInstance(
	ctx context.Context, c *call, in *posted[wire.NewInstance],
) (wire.Instance, error) {
	hosts, err := s.allocate(ctx, c, []string{in.Body.Name}, &in.Body.InstanceFields)
	if err != nil {
		return wire.Instance{}, err
	}
	c.created("/instances/" + hosts[0].Instance.ID)
	return s.showInstance(&hosts[0]), nil
}

func (s *instanceService) createBatch(
	ctx context.Context, c *call, in *posted[wire.NewBatch],
) (*huma.StreamResponse, error) {
	if err := c.TakeBatch(in.Body.Count); err != nil {
		return nil, err
	}
	// Until it is known not to be a replay, which is heavy work and uses up no host.
	if err := c.RunHeavy(ctx); err != nil {
		return nil, err
	}
	names := make([]string, in.Body.Count)
	for i := range names {
		names[i] = strings.TrimSuffix(in.Body.NamePrefix, "-") + "-" + strconv.Itoa(i+1)
	}
	for _, name := range []string{in.Body.NamePrefix, names[len(names)-1]} {
		if refusal := spec.CheckName("namePrefix", name); refusal != nil {
			return nil, refusal
		}
	}
	hosts, err := s.allocate(ctx, c, names, &in.Body.InstanceFields)
	if err != nil {
		return nil, err
	}
	// The list shows the instances as they were created, also when it is replayed. If this read
	// fails, position 0 is still one that misses nothing.
	created, _ := s.store.Events.List(ctx, eventlog.Filter{InstanceID: hosts[0].Instance.ID},
		eventlog.Range{Until: math.MaxInt64, Limit: 1})
	var position int64
	if len(created) > 0 {
		position = created[0].ID - 1
	}
	return &huma.StreamResponse{Body: func(huma.Context) { s.writeBatch(ctx, c, hosts, position) }}, nil
}

func (s *instanceService) writeBatch(ctx context.Context, c *call, hosts []lifecycle.Host, position int64) {
	// About what a host takes in memory, for as long as the answer is unread.
	const bytesPerHost = 3 << 10
	defer c.OverdrawMemory(len(hosts) * bytesPerHost)()
	c.response.WriteHeader(http.StatusCreated)
	w := newListWriter(c)
	for i := range hosts {
		if w.partIsFull() {
			if w.send() != nil {
				return
			}
			// The instances exist, so their answer goes on even if it is given no permit.
			_ = c.RunHeavy(ctx)
		}
		if w.add(s.showInstanceInList(&hosts[i])) != nil {
			return
		}
	}
	w.end("", position)
}

func (s *instanceService) allocate(
	ctx context.Context, c *call, names []string, in *wire.InstanceFields,
) ([]lifecycle.Host, error) {
	return s.once(ctx, c, func() ([]lifecycle.Host, error) {
		tenant, err := c.ActingFor(in.Tenant)
		if err != nil {
			return nil, err
		}
		requires, refusal := spec.ParseRequirements("requires", in.Requires)
		if refusal != nil {
			return nil, refusal
		}
		asked, err := s.instanceSpecOf(ctx, tenant, in)
		if err != nil {
			return nil, err
		}
		hosts, err := s.store.Allocate(ctx, persistence.Allocation{Caller: s.storeCaller(c), Tenant: tenant, Names: names,
			Host: in.Host, Selector: in.Selector, Pool: in.Pool, Requires: requires, Spec: asked, ByOperator: !c.Tenant,
			AwaitTurn: func() error { return c.AwaitAllocation(ctx) },
			Vet: func() error {
				if err := s.checkAgentFilesFor(asked.Image); err != nil {
					return err
				}
				phoneHome := asked.Completion == lifecycle.CompletionPhoneHome || asked.Completion == "" && asked.Image != nil
				return checkCloudInit(ctx, c, asked.UserData, asked.NetworkConfig, phoneHome)
			}})
		if err == nil {
			s.takeUp(ctx, c, hosts)
		}
		return hosts, err
	})
}

func (s *instanceService) instanceSpecOf(
	ctx context.Context, tenant string, in *wire.InstanceFields,
) (asked lifecycle.InstanceSpec, err error) {
	asked = lifecycle.InstanceSpec{
		Labels: in.Labels, Script: lifecycle.Script(in.IPXEScript), UserData: spec.Secret(in.UserData),
		NetworkConfig: spec.Secret(in.NetworkConfig), Completion: lifecycle.Completion(in.Completion),
		AlwaysPXE: in.AlwaysBootWithCustomIPXE, RootDisk: rootDiskOf(in.RootDisk),
	}
	if in.ProvisioningDeadline != "" {
		if asked.Deadline, err = time.ParseDuration(in.ProvisioningDeadline); err != nil || asked.Deadline <= 0 {
			return asked, problem.Invalid("provisioningDeadline", "must be a duration above zero, such as 90m or 2h")
		}
	}
	if asked.Image, err = s.resolveImage(ctx, tenant, in.Image); err != nil {
		return asked, err
	}
	asked.SSHKeys, err = s.resolveSSHKeys(ctx, tenant, in.SSHKeys)
	return asked, err
}

// checkCloudInit refuses now what would otherwise show only when the install's deadline has passed.
// Even a short text is heavy work, because it may unpack to a long one.
func checkCloudInit(ctx context.Context, c *call, userData, networkConfig spec.Secret, phoneHome bool) error {
	if userData == "" && networkConfig == "" {
		return nil
	}
	err := c.RunHeavyStep(ctx, func() error { return cloudinit.Check(string(userData), string(networkConfig), phoneHome) })
	invalidSeed, ok := errors.AsType[*cloudinit.Error](err)
	switch {
	case !ok:
		return err
	case invalidSeed.TooLarge:
		return problem.ForField(wire.CodeTooLarge, invalidSeed.Field, invalidSeed.Problem)
	}
	return problem.Invalid(invalidSeed.Field, invalidSeed.Problem)
}

type instanceListing struct {
	Filters
	Host string `query:"host" doc:"The instance's host."`
	Paging
}

func (s *instanceService) listInstances(
	ctx context.Context, c *call, in *instanceListing,
) (*huma.StreamResponse, error) {
	filter, err := in.parse(c)
	if err == nil {
		filter.Host, err = in.Host, checkFilters("host", in.Host)
	}
	if err != nil {
		return nil, err
	}
	return writePage(ctx, s.service, c, in.Paging, listing[wire.Instance]{
		name: "instances", key: func(instance *wire.Instance) string { return instance.Tenant + "/" + instance.Name },
		read: func(page persistence.Page, _ int64) (instances []wire.Instance, next string, err error) {
			next, err = s.store.ListInstances(ctx, filter, page, func(host *lifecycle.Host) {
				instances = append(instances, s.showInstanceInList(host))
			})
			return instances, next, err
		}})
}
