package inventory

import (
	"fmt"
	"io"

	"example.com/reeve/api/wire"
)

// Limits on one file.
const (
	MaxHosts = 200_000
	MaxBytes = 256 << 20

	// The hosts up to any line may cost costPerHost each, and spareCost more between them. A limit that grows with
	// the hosts lets the largest fleet through, and still stops a file of huge hosts within its first lines.
	costPerHost = 4 << 10
	spareCost   = 128 << 20

	// maxTitleLines bounds the lines with text that may stand above the header.
	maxTitleLines = 100
)

// Limits on one row or JSON host, all far above what a valid host needs.
const (
	maxRowBytes   = 1 << 20
	maxHostValues = 4096
	maxCellBytes  = 16 << 10
	// maxCells is the width of a spreadsheet, and an empty cell after it.
	maxCells = 16_384 + 1
)

// How far a file is searched for more errors after its first, so that the refusal of a large one comes soon.
const (
	SearchedHosts  = 10_000
	searchedErrors = 10_000
	searchedBytes  = 8 << 20
)

const splitIt = "; split it, and import each part"

var (
	errFileTooLarge = fmt.Errorf("the file is larger than %d MiB"+splitIt, MaxBytes>>20)
	errTooLong      = fmt.Errorf("the row is longer than %d MiB; look for a quote that is not closed", maxRowBytes>>20)
	errTooWide      = fmt.Errorf("the row has more than the limit of %d columns", maxCells-1)
	errLongCell     = fmt.Errorf("is longer than the limit of %d KiB for a cell", maxCellBytes>>10)
	errLargeValue   = fmt.Errorf("the host is past the limit of %d MiB and %d values", maxRowBytes>>20, maxHostValues)
)

// limitedFile counts a file's bytes. After an error it gives the same again.
type limitedFile struct {
	file  io.Reader
	bytes int
	err   error
}

func (f *limitedFile) Read(p []byte) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	n, f.err = f.file.Read(p)
	if f.bytes += n; f.bytes > MaxBytes {
		f.err = errFileTooLarge
	}
	return n, f.err
}

// cost is about how much memory a host takes, once it is stored, on top of what every host does.
func cost(host *wire.NewHost) int {
	const label, address, mac, dpu = 64, 64, 192, 384
	total := len(host.Name) + costOfBMC(&host.BMC) + address*len(host.BootAddresses) + mac*len(host.MACs)
	for key, value := range host.Labels {
		total += label + len(key) + len(value)
	}
	for i := range host.DPUs {
		total += dpu + len(host.DPUs[i].Name) + costOfBMC(&host.DPUs[i].BMC)
	}
	return total
}

func costOfBMC(bmc *wire.BMCFields) (total int) {
	for _, text := range [...]*string{bmc.Address, bmc.Username, bmc.Password, bmc.SystemID, bmc.Console} {
		if text != nil {
			total += len(*text)
		}
	}
	return total
}

func (r *Reader) countHost() error {
	if r.hosts++; r.hosts > MaxHosts {
		return r.stopTooLarge(0, fmt.Sprintf("the file lists more than %d hosts"+splitIt, MaxHosts))
	}
	return nil
}

func (r *Reader) charge(row *Row) error {
	if r.cost += cost(&row.Host); r.cost > spareCost+costPerHost*r.hosts {
		return r.stopTooLarge(row.Line, fmt.Sprintf("the labels, MACs, DPUs and addresses up to here take more memory "+
			"than the limit for one file, which is %d KiB a host and %d MiB more"+splitIt, costPerHost>>10, spareCost>>20))
	}
	return nil
}

func (r *Reader) stopTooLarge(line int, message string) error {
	r.Faults.TooLarge = !r.Refused()
	return r.stop(line, "", message)
}

// progress is how much of a file has been read.
type progress struct{ hosts, bytes int }

// checkSearchLimits comes before each row. It stops the reading once a bad file has been searched far enough.
func (r *Reader) checkSearchLimits(line int) error {
	switch {
	case !r.Refused():
	case r.firstError == nil && r.Faults.Count+r.refusals < searchedErrors:
		r.firstError = &progress{r.hosts, r.file.bytes}
	case r.Faults.Count+r.refusals >= searchedErrors,
		r.hosts-r.firstError.hosts >= SearchedHosts, r.file.bytes-r.firstError.bytes >= searchedBytes:
		r.Faults.UncheckedFrom = line
		return errStopped
	}
	return nil
}
