package redfish

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"

	"example.com/reeve/actors/driver"
)

// StartUpdate gives a URI by which Task can follow the update. It is empty when the BMC names no
// task and its update service shows no state.
func (c *Client) StartUpdate(ctx context.Context, access driver.Access, update driver.Update) (string, error) {
	return callToWrite(ctx, c, access, func(v *conversation) (string, *failure) {
		v.startsLongWork = true
		service, f := v.updateService()
		if f != nil {
			return "", f
		}
		before := service.progress()
		// Such a service works on one image at a time, and the other one's end would pass for this one's.
		if other := v.serviceReport(before, ""); other.State == driver.TaskRunning && !other.Unexplained {
			return "", fail(driver.Temporary, "the BMC is busy with another update: %s", other.Message)
		}
		answer, f := v.sendByAnyMethod(service, update)
		if f != nil {
			f.Message = withoutSecretsOf(update.ImageURI, f.Message)
			return "", f
		}
		// The Location of a push may be the image that it has stored.
		if task := v.taskOf(answer); task != "" && !service.holds(task) {
			return task, nil
		}
		if before.state != "" {
			return before.mark().uri(), nil
		}
		return "", nil
	})
}

// holds is true of the service's own path and of those in its inventory, none of which is a task.
func (s *updateService) holds(path string) bool {
	inventory := strings.TrimSuffix(s.extra.FirmwareInventory.URI, "/")
	return s.is(link{path}) || inventory != "" && strings.HasPrefix(path+"/", inventory+"/")
}

func (v *conversation) sendByAnyMethod(service *updateService, update driver.Update) (*reply, *failure) {
	methods, obstacle := service.methodsFor(update)
	refused := failPermanently(driver.Unsupported, "%s", obstacle)
	for i, method := range methods {
		answer, f := v.sendUpdate(service, method, update)
		switch {
		case f == nil || f.Permanent || !f.final():
			return answer, f
		case f.asksFor("Targets"):
			f.Permanent, f.Message = true, f.Message+"; name the paths that the image is for in the update's targets (--target)"
			// Another method may do without them, as HttpPushUri does on older OpenBMC.
			if refused = f; len(update.Targets) > 0 {
				return nil, f
			}
		// The next method gets its turn only if this one surely does not exist after all.
		case f.Kind != driver.Unsupported && f.status != http.StatusNotFound:
			f.Permanent = f.status == http.StatusRequestEntityTooLarge || f.mentions("actionparameter", "propertymissing")
			return nil, f
		case i == 0:
			refused, f.Permanent = f, f.Kind == driver.Unsupported
		}
	}
	return nil, refused
}

// applyTimes is an operation's list of the moments at which it can be carried out.
type applyTimes struct{ SupportedValues []string }

// choice prefers OnReset, because with Immediate some BMCs restart the host by themselves.
func (a applyTimes) choice() string {
	if slices.Contains(a.SupportedValues, "OnReset") {
		return "OnReset"
	}
	return "Immediate"
}

// sendUpdate names an apply time only to a BMC that demands one.
func (v *conversation) sendUpdate(
	service *updateService, method UpdateMethod, update driver.Update,
) (*reply, *failure) {
	switch method {
	case SimpleUpdate:
		return v.sendSimpleUpdate(service, update)
	case MultipartPush:
		// Vendors' tools send the list even when it is empty.
		parameters := pushParameters{Targets: append([]string{}, update.Targets...)}
		answer, f := v.push(service, service.MultipartHTTPPushURI, update, standardForm(parameters))
		if f.asksFor("ApplyTime") {
			parameters.ApplyTime = service.extra.MultipartTimes.choice()
			return v.push(service, service.MultipartHTTPPushURI, update, standardForm(parameters))
		}
		return answer, f
	case PlainPush:
	}
	if !slices.ContainsFunc(service.extensions(), func(e updateExtension) bool {
		return e.ComponentRepository.URI != ""
	}) {
		return v.push(service, service.HTTPPushURI, update, nil)
	}
	current, f := v.ownSession()
	if f != nil {
		return nil, f
	}
	return v.push(service, service.HTTPPushURI, update, repositoryForm(current.token))
}

func (v *conversation) sendSimpleUpdate(service *updateService, update driver.Update) (*reply, *failure) {
	simple, scheme := service.extra.Actions.Simple, schemeOf(update.ImageURI)
	parameters := struct {
		ImageURI         string
		TransferProtocol string   `json:",omitempty"`
		Targets          []string `json:",omitempty"`
		ApplyTime        string   `json:"@Redfish.OperationApplyTime,omitempty"`
	}{ImageURI: update.ImageURI, Targets: update.Targets}
	// The URI names the protocol already, yet some of the BMCs that list theirs require it.
	if at := slices.IndexFunc(service.protocols, func(p string) bool { return strings.EqualFold(p, scheme) }); at >= 0 {
		parameters.TransferProtocol = service.protocols[at]
	}
	for {
		answer, f := post(v, simple.Target, parameters)
		switch {
		case parameters.TransferProtocol == "" && f.asksFor("TransferProtocol"):
			parameters.TransferProtocol = scheme
		case parameters.ApplyTime == "" && f.asksFor("ApplyTime"):
			parameters.ApplyTime = simple.Times.choice()
		default:
			return answer, f
		}
	}
}

// push sends the image in a form, or bare if that is nil.
func (v *conversation) push(
	service *updateService, target string, update driver.Update, wrapping *form,
) (*reply, *failure) {
	path, f := v.resolve(target)
	if f != nil {
		return nil, f
	}
	r := request{method: http.MethodPost, path: path, changesMachine: true, upload: func() (*upload, *failure) {
		return v.openImage(update.ImageURI, wrapping, int64(gofish.Deref(service.MaxImageSizeBytes)))
	}}
	if wrapping != nil && wrapping.cookie != "" {
		r = r.with("Cookie", wrapping.cookie)
	}
	return v.send(r)
}

// withoutSecretsOf hides the signature or password of an image's URI, which BMCs repeat.
func withoutSecretsOf(imageURI, text string) string {
	image, err := url.Parse(imageURI)
	if err != nil {
		return text
	}
	password, _ := image.User.Password()
	for _, secret := range []string{image.RawQuery, password} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
