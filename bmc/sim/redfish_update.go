package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strings"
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
			return refusal(http.StatusBadRequest, "MissingOrMalformedPart",
				"The parts UpdateParameters and UpdateFile are required.")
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
	if b.faults.has(UpdateWithoutTask) {
		service["Oem"] = object{"Hpe": b.flashState()}
	}
	return service
}

// flashState is an iLO's account of its latest update, which stays until the next one.
func (b *BMC) flashState() object {
	for _, t := range slices.Backward(b.tasks) {
		switch {
		case t.kind != updateTask:
		case t.phase == preparing:
			return object{"State": "Uploading", "FlashProgressPercent": 0}
		case t.phase != ended:
			return object{"State": "Writing", "FlashProgressPercent": 50}
		case t.failure != "":
			return object{"State": "Error", "Result": message("iLO.2.15.UpdateFailed", t.failure)}
		default:
			return object{"State": "Complete", "FlashProgressPercent": 100}
		}
	}
	return object{"State": "Idle"}
}

func (b *BMC) serveInventory(c call) reply {
	var ids []string
	for _, part := range b.listedFirmware() {
		slots := map[string]string{part.id: part.running}
		if b.faults.has(VersionMatching) {
			slots = map[string]string{}
			for slot, version := range map[string]string{
				"Previous": part.previous, "Current": part.running, "Installed": part.running,
			} {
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
			ok = errors.Is(err, io.EOF) && parts["UpdateFile"] != nil &&
				json.Unmarshal(parts["UpdateParameters"], &parameters) == nil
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
	return refusal(http.StatusBadRequest, "ActionParameterValueNotInList",
		"The parameter Targets names no firmware of this BMC.")
}

func (b *BMC) push(c call, image []byte) reply {
	if c.Method != http.MethodPost {
		return notAllowed()
	}
	return b.startUpdate(func(context.Context) ([]byte, error) { return image, nil })
}
