package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	simpleUpdatePath  = updatePath + "/Actions/UpdateService.SimpleUpdate"
	multipartPushPath = updatePath + "/update-multipart"
	httpPushPath      = updatePath + "/update"
)

func (b *BMC) offers(method UpdateMethod) bool {
	only := b.m.config.OnlyUpdateMethod
	return only == "" || only == method
}

func (b *BMC) serveUpdates(c call, rest string) reply {
	switch {
	case rest == "":
		return c.read(b.updateService())
	case c.path == simpleUpdatePath && b.offers(SimpleUpdate):
		return b.simpleUpdate(c)
	case c.path == multipartPushPath && b.offers(MultipartPush):
		image, targets, ok := multipartImage(c)
		if !ok {
			return refusal(http.StatusBadRequest, "MissingOrMalformedPart", "The parts UpdateParameters and UpdateFile are required.")
		}
		if slices.ContainsFunc(targets, b.lacksComponentAt) {
			return unknownTarget()
		}
		return b.push(c, image)
	case c.path == httpPushPath && b.offers(HTTPPush):
		return b.push(c, c.body)
	default:
		return b.serveInventory(c)
	}
}

func (b *BMC) updateService() object {
	service := resource(updatePath, "UpdateService.v1_11_1", object{
		"ServiceEnabled": true, "FirmwareInventory": link(inventoryPath), "MaxImageSizeBytes": maxRequestBody,
	})
	if b.offers(SimpleUpdate) {
		service["Actions"] = object{"#UpdateService.SimpleUpdate": object{
			"target": simpleUpdatePath, "TransferProtocol@Redfish.AllowableValues": []string{"HTTP", "HTTPS"},
		}}
	}
	if b.offers(MultipartPush) {
		service["MultipartHttpPushUri"] = multipartPushPath
	}
	if b.offers(HTTPPush) {
		service["HttpPushUri"] = httpPushPath
	}
	return service
}

func (b *BMC) serveInventory(c call) reply {
	var ids []string
	for _, part := range b.firmware {
		slots := map[string]string{part.id: part.running}
		if b.faults.has(VersionMatching) {
			slots = map[string]string{}
			for slot, version := range map[string]string{"Previous": part.previous, "Current": part.running, "Installed": part.running} {
				slots[slot+"-159-"+version+"__"+part.id] = version
			}
		}
		// Backwards, so that the stale slot is listed first.
		for _, id := range slices.Backward(slices.Sorted(maps.Keys(slots))) {
			ids = append(ids, id)
			if c.path == inventoryPath+"/"+id {
				return c.read(resource(c.path, "SoftwareInventory.v1_4_0", object{
					"Name": part.id, "Version": slots[id], "Updateable": true, "Status": healthy(),
				}))
			}
		}
	}
	if c.path != inventoryPath {
		return notFound(c)
	}
	return c.read(collection(inventoryPath, "SoftwareInventory", ids...))
}

func multipartImage(c call) (image []byte, targets []string, ok bool) {
	_, params, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	reader := multipart.NewReader(bytes.NewReader(c.body), params["boundary"])
	parts := map[string][]byte{}
	for {
		part, err := reader.NextPart()
		if err != nil {
			var parameters struct{ Targets []string }
			ok = errors.Is(err, io.EOF) && parts["UpdateFile"] != nil && json.Unmarshal(parts["UpdateParameters"], &parameters) == nil
			return parts["UpdateFile"], parameters.Targets, ok
		}
		if parts[part.FormName()], err = io.ReadAll(part); err != nil {
			return nil, nil, false
		}
	}
}

func (b *BMC) simpleUpdate(c call) reply {
	var params struct {
		ImageURI string
		Targets  []string
	}
	return c.act(http.MethodPost, &params, func() reply {
		if params.ImageURI == "" {
			return refusal(http.StatusBadRequest, "ActionParameterMissing", "The action requires the parameter ImageURI.")
		}
		if slices.ContainsFunc(params.Targets, b.lacksComponentAt) {
			return unknownTarget()
		}
		return b.startUpdate(func(ctx context.Context) ([]byte, error) {
			return b.m.request(ctx, http.MethodGet, params.ImageURI, "")
		})
	})
}

func (b *BMC) lacksComponentAt(path string) bool {
	for _, part := range b.firmware {
		if "/"+strings.TrimPrefix(path, "/") == inventoryPath+"/"+part.id {
			return false
		}
	}
	return true
}

func unknownTarget() reply {
	return refusal(http.StatusBadRequest, "ActionParameterValueNotInList", "The parameter Targets names no firmware of this BMC.")
}

func (b *BMC) push(c call, image []byte) reply {
	if c.Method != http.MethodPost {
		return notAllowed()
	}
	return b.startUpdate(func(context.Context) ([]byte, error) { return image, nil })
}

func (b *BMC) startUpdate(transfer func(context.Context) ([]byte, error)) reply {
	switch {
	case slices.ContainsFunc(b.tasks, func(t *task) bool { return t.kind == updateTask && t.running() }):
		return refusal(http.StatusServiceUnavailable, "Update.1.0.UpdateInProgress", "An update is already in progress.")
	case b.isDPU() && b.m.status.Power != On:
		return refusal(http.StatusConflict, "ResourceInStandby", "The DPU has no power.")
	}
	fails, hangs, reboots := b.faults.strikes(UpdateFails), b.faults.strikes(UpdateHangs), b.faults.strikes(BMCReboots)
	timing, known := b.m.config.Timing, slices.Clone(b.firmware)
	return b.startTask(updateTask, func(ctx context.Context) (func(), error) {
		image, err := transfer(ctx)
		if err != nil {
			return nil, fmt.Errorf("the transfer of the image failed: %w", err)
		}
		versions, err := parseFirmwareImage(image, known)
		if err != nil {
			return nil, err
		}
		sleep(ctx, timing.Update)
		if hangs {
			<-ctx.Done()
		}
		if fails {
			return nil, errors.New("writing the flash failed")
		}
		return func() {
			b.stageFirmware(versions)
			if reboots {
				b.backAt, b.sessions = time.Now().Add(timing.Glitch), nil
			}
		}, nil
	})
}
