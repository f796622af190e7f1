package bmccheck

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi"
	"example.com/reeve/bmc/redfish"
)

// redfishFindings is the report of a Redfish check.
type redfishFindings struct {
	redfish.Report
	// Console is nil unless one was named.
	Console *ipmi.ConsoleReport `json:"console,omitzero"`
}

func (c *checker) checkRedfish(ctx context.Context, cmd *cobra.Command, endpoint spec.Endpoint) (findings, error) {
	client, err := redfish.New(c.options)
	if err != nil {
		return nil, err
	}
	// An interrupted check logs out too.
	defer client.Close(context.WithoutCancel(ctx))
	report, err := client.Check(ctx, endpoint, redfish.CheckOptions{
		Write: c.write, OnWrite: announceWrite(cmd),
		OnSlow: func(took time.Duration) {
			cmd.PrintErrf("A reply took %s. The check makes some dozens of requests, so it may take minutes.\n", took)
		},
	})
	if err != nil {
		return nil, err
	}
	found := redfishFindings{Report: report}
	if port, named := endpoint.SerialPort(); named && ctx.Err() == nil {
		err = c.checkConsole(ctx, port, &found)
	}
	return found, err
}

func (c *checker) checkConsole(ctx context.Context, port spec.Endpoint, found *redfishFindings) error {
	client, err := ipmi.New(c.options)
	if err != nil {
		return err
	}
	defer client.Close(context.WithoutCancel(ctx))
	console := client.CheckConsole(ctx, port)
	if found.Console = &console; console.Problem != "" {
		found.Problems = append(found.Problems, "the serial console: "+console.Problem)
	}
	for _, system := range found.Systems {
		if system.Chosen && system.Serial != "" && console.Serial != "" && system.Serial != console.Serial {
			found.Warnings = append(found.Warnings, fmt.Sprintf("the console's BMC shows the serial %s, and the host's "+
				"shows %s; make sure that they are one machine", console.Serial, system.Serial))
		}
	}
	return nil
}

func (f redfishFindings) overrideLeft() string {
	if f.Write == nil {
		return ""
	}
	return f.Write.Left
}

func (f redfishFindings) failure() error {
	switch {
	case !f.Usable:
		return unmanageable(f.Problems[0])
	case f.Console != nil && f.Console.Problem != "":
		return errors.New("the host could be managed, but its serial console cannot be had: " +
			inFlagTerms(f.Console.Problem))
	}
	return nil
}
