package sim

import (
	"context"
	"errors"
	"net/http"
	"strconv"
)

const eraseAction = "/Actions/Drive.SecureErase"

func (b *BMC) serveStorage(c call, rest string) reply {
	controller := b.systemPath() + "/Storage/1"
	var drives []object
	for drive := range b.listedDrives() {
		uri := controller + "/Drives/" + strconv.Itoa(drive)
		drives = append(drives, link(uri))
		switch c.path {
		case uri:
			return c.read(resource(uri, "Drive.v1_15_0", object{
				"MediaType": "SSD", "Protocol": "NVMe", "CapacityBytes": b.m.driveBytes(drive), "Status": healthy(),
				"SerialNumber": b.m.driveSerial(drive),
				"Actions":      object{"#Drive.SecureErase": object{"target": uri + eraseAction}},
			}))
		case uri + eraseAction:
			return b.secureErase(c, drive)
		}
	}
	switch rest {
	case "":
		return c.read(collection(c.path, "Storage", "1"))
	case "1":
		return c.read(resource(controller, "Storage.v1_13_0", object{
			"Drives": drives, "Drives@odata.count": len(drives), "Status": healthy(),
		}))
	default:
		return notFound(c)
	}
}

func (b *BMC) listedDrives() int {
	status := b.m.status
	if b.faults.has(LateDrive) && (status.Power != On || status.Stage == StagePOST) {
		return len(b.m.disk.drives) - 1
	}
	return b.m.attachedDrives()
}

func (b *BMC) secureErase(c call, drive int) reply {
	if c.Method != http.MethodPost {
		return notAllowed()
	}
	t := &task{kind: eraseTask, machine: b.m}
	if b.faults.has(EraseScheduled) {
		t.style, t.phase = atNextBoot, scheduled
	}
	return b.front().startTask(t, func(ctx context.Context) (func(), error) {
		if t.style == atNextBoot {
			t.awaitBoot(ctx)
			sleep(ctx, b.m.config.Timing.LongWrite)
		}
		sleep(ctx, b.m.config.Timing.Install)
		if b.m.strikes(ctx, EraseFails) {
			return nil, errors.New("the drive reported an error during the erase")
		}
		return func() { b.m.disk.erase(drive) }, nil
	})
}
