package actors

import (
	"context"
	"sync"

	"golang.org/x/time/rate"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// readers keeps kinds of read apart, so that hanging BMCs and a large import hold up neither a
// workflow nor the polls of healthy hosts.
type readers struct {
	starts, workflows, failingWorkflows, polls, failingPolls, registrations *workerPool
	facts, awaitedFacts, passwords                                          *workerPool
	factsPace                                                               *rate.Limiter
}

// newReaders sets widths that suit BMCs that take seconds. More would only add connections and
// stacks once the cores are busy.
func newReaders() readers {
	return readers{
		starts:           &workerPool{width: 128},
		workflows:        &workerPool{width: 768},
		failingWorkflows: &workerPool{width: 1024},
		polls:            &workerPool{width: 1536},
		failingPolls:     &workerPool{width: 1024},
		registrations:    &workerPool{width: 256},
		facts:            &workerPool{width: 128},
		awaitedFacts:     &workerPool{width: 64},
		passwords:        &workerPool{width: 256},
		factsPace:        rate.NewLimiter(factsRereadsPerSecond, factsRereadsPerSecond),
	}
}

func (r readers) poolFor(host *lifecycle.Host) *workerPool {
	working := host.State != lifecycle.Registering && !host.StateProgress.Deadline.IsZero()
	failing := host.Live.ReadErrors > 0 || host.BMCErrorKind() != ""
	switch {
	case working && failing:
		return r.failingWorkflows
	case working && host.Live.LastReadAt.Before(host.StateSince):
		// A state's first read has a narrow pool, so that thousands of new workflows do not hold up the running ones.
		return r.starts
	case working:
		return r.workflows
	case failing:
		return r.failingPolls
	case host.State == lifecycle.Registering:
		return r.registrations
	}
	return r.polls
}

// readInputs is the immutable parts of a host that a read needs.
type readInputs struct {
	name       string
	spec       *spec.Host
	hardware   *lifecycle.Hardware
	passwords  *lifecycle.PasswordChanges
	learnsMACs bool
	tasks      *lifecycle.BMCTasks
	update     *lifecycle.Update
	// command is the task of the write in flight, if it has one.
	command string
}

func inputsOf(host *lifecycle.Host) readInputs {
	return readInputs{
		name: host.Name, spec: host.Spec, hardware: host.Hardware, passwords: host.PasswordChanges,
		learnsMACs: host.LearnsMACs, tasks: host.Tasks, update: host.FirmwareJob.Update, command: host.PendingWrite.Task,
	}
}

func (s readInputs) access(target spec.Target) driver.Access {
	host := lifecycle.Host{Spec: s.spec, Status: lifecycle.Status{Hardware: s.hardware, PasswordChanges: s.passwords}}
	return host.Access(target)
}

// readResult is a read's result. Its place in the pool is kept until the actor has taken it, commit
// and all, or a fleet's reads would fill the commit queue faster than it empties, ahead of every request.
type readResult struct {
	lifecycle.Message
	taken chan struct{}
}

func (b *mailbox) deliverResult(result lifecycle.Message) {
	taken := make(chan struct{})
	post(b, readResult{result, taken})
	select {
	case <-taken:
	case <-b.gone:
	}
}

func (c *bmcCaller) startRead(box *mailbox, host *lifecycle.Host, read lifecycle.Read) {
	inputs := inputsOf(host)
	box.reading.Store(uint64(read.ID))
	c.readers.poolFor(host).run(func() {
		if box.reading.Load() != uint64(read.ID) || box.shard.Closed() {
			return
		}
		box.deliverResult(c.observe(box.shard.Context(), inputs, read))
	})
}

// observe reads the host's own power last, so that it is fresh however long the rest has taken.
func (c *bmcCaller) observe(ctx context.Context, inputs readInputs, read lifecycle.Read) lifecycle.Observed {
	observed := lifecycle.Observed{
		Read: read, BMCs: make([]lifecycle.BMCReading, 1), Tasks: make([]driver.TaskReport, len(inputs.tasks.List())),
	}
	if read.DPUs {
		observed.BMCs = make([]lifecycle.BMCReading, inputs.spec.Targets())
	}
	var others sync.WaitGroup
	for i, task := range inputs.tasks.List() {
		others.Go(func() { observed.Tasks[i] = c.readTask(ctx, inputs.access(task.Target), task.URI) })
	}
	if inputs.command != "" {
		others.Go(func() { observed.CommandTask = c.readTask(ctx, inputs.access(spec.HostTarget), inputs.command) })
	}
	// Tasks come first, so that a look at the same BMC's work is no older than they are.
	others.Wait()
	for target := spec.Target(1); int(target) < len(observed.BMCs); target++ {
		others.Go(func() { observed.BMCs[target] = c.readBMC(ctx, inputs, target, read, nil) })
	}
	others.Wait()
	observed.BMCs[spec.HostTarget] = c.readBMC(ctx, inputs, spec.HostTarget, read, &observed.Drives)
	c.addStoreAnswers(ctx, inputs, &observed)
	return observed
}

func (c *bmcCaller) readTask(ctx context.Context, access driver.Access, uri string) (report driver.TaskReport) {
	if bmcErr := c.callBMC("task", access, func(bmc driver.Driver) (err error) {
		report, err = driver.TasksOf(bmc).Task(ctx, access, uri)
		return err
	}); bmcErr != nil {
		return driver.TaskReport{Message: "its task cannot be read: " + bmcErr.Message}
	}
	return report
}

// readBMC reads one BMC, and stops at the first fault of a call that the rules cannot do without.
func (c *bmcCaller) readBMC(
	ctx context.Context, inputs readInputs, target spec.Target, read lifecycle.Read, drives *[]driver.Drive,
) (reading lifecycle.BMCReading) {
	access := inputs.access(target)
	access.RetryLogin = read.RetryLogin
	try := func(operation string, call func(driver.Driver) error) *driver.BMCError {
		defer func() { access.RetryLogin = false }()
		return c.callBMC(operation, access, call)
	}
	ask := func(needed bool, operation string, call func(driver.Driver) error) {
		if needed && reading.Err == nil {
			reading.Err = try(operation, call)
		}
	}
	ask(access.SystemURI == "" || read.Refreshes(target), "identify", func(bmc driver.Driver) error {
		system, err := bmc.Identify(ctx, access)
		if err == nil {
			reading.System, access.SystemURI, access.Pin = &system, system.URI, system.Pin
		}
		return err
	})
	takesImage := read.Firmware && (inputs.update.Kind == lifecycle.UpdateHost) == (target == spec.HostTarget)
	ask(takesImage, "firmware", func(bmc driver.Driver) (err error) {
		reading.Inventory, err = driver.FirmwareOf(bmc).Firmware(ctx, access, driverUpdate(inputs.update))
		return err
	})
	if takesImage && read.AllFirmware && reading.Err == nil {
		// The list only adds to a message, which can do without it.
		_ = try("firmware", func(bmc driver.Driver) (err error) {
			reading.Components, err = driver.FirmwareOf(bmc).ListFirmware(ctx, access)
			return err
		})
	}
	listDrives := func(bmc driver.Driver) (err error) {
		*drives, err = driver.EraserOf(bmc).Drives(ctx, access)
		return err
	}
	ask(read.Drives && drives != nil, "drives", listDrives)
	if read.DrivesIfListed && !read.Drives && drives != nil && reading.Err == nil {
		_ = try("drives", listDrives)
	}
	if read.Activity {
		// A BMC that cannot show its system may still be restarted, and may still be writing.
		reading.ActivityErr = try("activity", func(bmc driver.Driver) (err error) {
			reading.Activity, err = driver.TasksOf(bmc).Activity(ctx, access)
			return err
		})
	}
	ask(true, "power", func(bmc driver.Driver) (err error) {
		reading.Reading, err = bmc.Read(ctx, access)
		return err
	})
	return reading
}

func (c *bmcCaller) compareFirmware(
	ctx context.Context, host *lifecycle.Host, update *lifecycle.Update,
) lifecycle.Comparison {
	// What the registration alone rules out needs no reading.
	if unread := update.Compare(host.Spec, nil); unread.Err != nil {
		return unread
	}
	ctx, cancel := context.WithTimeout(ctx, c.settings.CallTimeout())
	defer cancel()
	inputs := inputsOf(host)
	inputs.update = update
	readings := make([]lifecycle.BMCReading, host.Spec.Targets())
	var reads sync.WaitGroup
	for _, target := range update.Targets(host.Spec) {
		reads.Go(func() {
			readings[target] = c.readBMC(ctx, inputs, target, lifecycle.Read{Query: lifecycle.Query{Firmware: true}}, nil)
		})
	}
	reads.Wait()
	return update.Compare(host.Spec, readings)
}
