package bmc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/reeve/actors/lifecycle"
)

// UpdateMethod is a way of giving firmware to a BMC.
type UpdateMethod string

// The update methods, best first.
const (
	SimpleUpdate  UpdateMethod = "SimpleUpdate"
	MultipartPush UpdateMethod = "MultipartHttpPushUri"
	PlainPush     UpdateMethod = "HttpPushUri"
)

type updateService struct {
	ServiceEnabled    *bool
	FirmwareInventory link
	MaxImageSizeBytes int64
	MultipartURI      string `json:"MultipartHttpPushUri"`
	PushURI           string `json:"HttpPushUri"`
	Actions           struct {
		Simple *action `json:"#UpdateService.SimpleUpdate"`
	}

	protocols []string // that SimpleUpdate takes; empty if unknown
}

// updateService gives one that offers nothing if the BMC has none.
func (v *conversation) updateService() (*updateService, *failure) {
	var service updateService
	root, f := v.root()
	if f != nil || root.UpdateService.URI == "" {
		return &service, f
	}
	if _, f := v.get(root.UpdateService.URI, &service); f != nil {
		return nil, f
	}
	if simple := service.Actions.Simple; simple != nil {
		simple.Target = cmp.Or(simple.Target, strings.TrimSuffix(root.UpdateService.URI, "/")+"/Actions/UpdateService.SimpleUpdate")
		service.protocols = allowedValues(v, simple, "TransferProtocol", simple.Protocols)
	}
	return &service, nil
}

func (s *updateService) methods() (methods []UpdateMethod, obstacle string) {
	if s.ServiceEnabled != nil && !*s.ServiceEnabled {
		return nil, "the BMC's update service is switched off"
	}
	if s.Actions.Simple != nil {
		methods = append(methods, SimpleUpdate)
	}
	if s.MultipartURI != "" {
		methods = append(methods, MultipartPush)
	}
	if s.PushURI != "" {
		methods = append(methods, PlainPush)
	}
	if methods == nil {
		return nil, "the BMC offers no way to update firmware: neither SimpleUpdate nor a push"
	}
	return methods, ""
}

// methodsFor gives the methods that can carry an image, or the reason why none can.
func (s *updateService) methodsFor(update *lifecycle.Update) (methods []UpdateMethod, obstacle string) {
	offered, obstacle := s.methods()
	if len(update.Destinations) > 0 && obstacle == "" {
		if offered = slices.DeleteFunc(offered, func(method UpdateMethod) bool { return method == PlainPush }); len(offered) == 0 {
			return nil, "the BMC takes an image only by HttpPushUri, which carries no targets; leave them out"
		}
	}
	scheme := schemeOf(update.ImageURI)
	var usable []string
	for _, method := range offered {
		protocols := []string{"HTTP", "HTTPS"}
		if method == SimpleUpdate {
			protocols = s.protocols
		}
		if len(protocols) == 0 || slices.ContainsFunc(protocols, func(p string) bool { return strings.EqualFold(p, scheme) }) {
			methods = append(methods, method)
		}
		usable = append(usable, protocols...)
	}
	if methods == nil && obstacle == "" {
		slices.Sort(usable)
		obstacle = fmt.Sprintf("the BMC cannot take an image over %s; serve it over one of: %s", scheme, join(slices.Compact(usable)))
	}
	return methods, obstacle
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return strings.ToUpper(scheme)
}

// StartUpdate gives the update's task, or nothing when the BMC names none.
func (c *Client) StartUpdate(ctx context.Context, access lifecycle.Access, update *lifecycle.Update) (string, error) {
	return call(ctx, c, access, func(v *conversation) (string, *failure) {
		service, f := v.updateService()
		if f != nil {
			return "", f
		}
		methods, obstacle := service.methodsFor(update)
		refused := fail(lifecycle.Unsupported, "%s", obstacle)
		for i, method := range methods {
			answer, f := v.sendUpdate(service, method, update)
			if f == nil {
				return v.taskOf(answer), nil
			}
			f.Message = withoutSecretsOf(update.ImageURI, f.Message)
			// The next method gets its turn only if this one surely does not exist after all.
			if !f.final() || f.Kind != lifecycle.Unsupported && f.status != http.StatusNotFound {
				return "", f
			}
			if i == 0 {
				refused = f
			}
		}
		return "", refused
	})
}

func (v *conversation) sendUpdate(service *updateService, method UpdateMethod, update *lifecycle.Update) (*reply, *failure) {
	if method == SimpleUpdate {
		parameters := struct {
			ImageURI         string
			TransferProtocol string   `json:",omitempty"`
			Targets          []string `json:",omitempty"`
		}{ImageURI: update.ImageURI, Targets: update.Destinations}
		// The URI names the protocol already, yet some of the BMCs that list theirs require it.
		if at := slices.IndexFunc(service.protocols, func(p string) bool { return strings.EqualFold(p, schemeOf(update.ImageURI)) }); at >= 0 {
			parameters.TransferProtocol = service.protocols[at]
		}
		return post(v, service.Actions.Simple.Target, parameters)
	}
	target := service.PushURI
	if method == MultipartPush {
		target = service.MultipartURI
	}
	path, f := v.resolve(target)
	if f != nil {
		return nil, f
	}
	return v.send(request{method: http.MethodPost, path: path, changesMachine: true, upload: func() (*upload, *failure) {
		return v.openImage(update, method, service.MaxImageSizeBytes)
	}})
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
