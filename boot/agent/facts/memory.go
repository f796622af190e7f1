package facts

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/u-root/u-root/pkg/smbios"
)

const mib = 1 << 20

// memoryMiB adds up the modules, as a BMC does. What the kernel has free of them differs from boot to boot.
func (s System) memoryMiB(tables *smbios.Info) (int64, error) {
	modules, err := tables.GetMemoryDevices()
	if err != nil {
		return 0, fmt.Errorf("the SMBIOS tables are damaged: %w", err)
	}
	const unknownSize = 0xffff
	var bytes uint64
	for _, module := range modules {
		switch {
		case !isSystemMemory(module, tables):
		case module.Size == unknownSize:
			return 0, fmt.Errorf("SMBIOS has no size for the module %q", module.DeviceLocator)
		default:
			bytes += module.GetSizeBytes()
		}
	}
	if bytes < mib {
		return s.kernelsMemoryMiB()
	}
	return int64(bytes / mib), nil
}

// isSystemMemory is false of persistent memory, and of the flash chip and the video memory that some firmware lists.
func isSystemMemory(module *smbios.MemoryDevice, tables *smbios.Info) bool {
	// The numbers are those of DSP0134, in 7.17 and 7.18.
	const (
		arrayTable, useAt             = 16, 5
		videoUse, cacheUse            = 4, 7
		flashType, nonVolatileType    = 0x09, 0x1f
		firstNVDIMM, optaneTechnology = 4, 7
	)
	for _, array := range tables.GetTablesByType(arrayTable) {
		use, _ := array.GetByteAt(useAt)
		if array.Handle == module.PhysicalMemoryArrayHandle && use >= videoUse && use <= cacheUse {
			return false
		}
	}
	isPersistent := module.Type == nonVolatileType ||
		module.Technology >= firstNVDIMM && module.Technology <= optaneTechnology
	return module.Type != flashType && !isPersistent
}

// kernelsMemoryMiB counts whole blocks, so what the firmware keeps for itself at one boot does not change it.
func (s System) kernelsMemoryMiB() (int64, error) {
	blockBytes, err := strconv.ParseInt(text(s.path("sys/devices/system/memory/block_size_bytes")), 16, 64)
	blocks := glob(s.path("sys/devices/system/memory/memory[0-9]*"))
	if err != nil || len(blocks) == 0 {
		return 0, errors.New("SMBIOS lists no modules, and the kernel no blocks")
	}
	return int64(len(blocks)) * blockBytes / mib, nil
}
