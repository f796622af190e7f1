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
	drives := []object{}
	for _, drive := range b.listed(DrivePart) {
		uri := controller + "/Drives/" + strconv.Itoa(drive)
		drives = append(drives, link(uri))
		switch c.path {
		case uri:
			return b.readPart(c, DrivePart, drive, b.driveResource(uri, drive))
		case uri + eraseAction:
			if b.m.partState(DrivePart, drive) != Removed {
				return b.secureErase(c, drive)
			}
		}
	}
	switch rest {
	case "":
		return c.read(collection(c.path, "Storage", "1"))
	case "1":
		return c.read(resource(controller, "Storage.v1_13_0", object{
			"Drives": drives, "Drives@odata.count": len(drives), "Status": b.rollup(DrivePart),
		}))
	default:
		return notFound(c)
	}
}

func (b *BMC) driveResource(uri string, drive int) object {
	return resource(uri, "Drive.v1_15_0", object{
		"Name": "Drive " + strconv.Itoa(drive), "Model": driveModel, "SerialNumber": b.m.driveSerial(drive),
		"MediaType": "SSD", "Protocol": "NVMe", "CapacityBytes": b.m.driveBytes(drive),
		"Identifiers": []object{{"DurableNameFormat": "EUI", "DurableName": b.m.driveWWN(drive)}},
		"Actions":     object{"#Drive.SecureErase": object{"target": uri + eraseAction}},
	})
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
