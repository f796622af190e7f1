package simulate

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"text/tabwriter"

	"example.com/reeve/bmc/sim"
)

// plannedFault is one --fault.
type plannedFault struct {
	sim.FaultInfo
	machineRange
}

var faultFlag = regexp.MustCompile(`^([^=@]+)(?:=(always|[1-9]\d{0,8}))?` + machineRangePattern + `$`)

func (s *simulation) parseFaults() ([]plannedFault, error) {
	var faults []plannedFault
	for _, text := range s.faults {
		fault, err := s.parseFault(text)
		if err != nil {
			return nil, fmt.Errorf("--fault %q: %w", text, err)
		}
		faults = append(faults, fault)
	}
	return faults, nil
}

func (s *simulation) parseFault(text string) (plannedFault, error) {
	parts := faultFlag.FindStringSubmatch(text)
	if parts == nil {
		return plannedFault{}, fmt.Errorf("write NAME[=TIMES|always][@N[-M]], such as %s=2@1-3", sim.KernelFetchFails)
	}
	info, err := sim.ParseFault(parts[1])
	if err != nil {
		return plannedFault{}, fmt.Errorf("%w; `reeve simulate --list-faults` lists them", err)
	}
	if (info.Fault == sim.TLS || info.Fault == sim.SelfSigned || info.Fault == sim.NegativeSerial) && !s.network.TLS {
		return plannedFault{}, fmt.Errorf("%s does nothing without --tls", info.Fault)
	}
	if parts[2] != "" {
		info.Times = numberOr(parts[2], sim.Always)
	}
	machines, err := s.parseRange(parts[3], parts[4])
	return plannedFault{info, machines}, err
}

func listFaults(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "FAULT\tTIMES\tEFFECT") // Flush reports any error.
	for _, info := range sim.Faults() {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", info.Fault, faultTimes(info), info.Effect)
	}
	return table.Flush()
}

func faultTimes(info sim.FaultInfo) string {
	if info.Times == sim.Always {
		return "always"
	}
	return strconv.Itoa(info.Times)
}
