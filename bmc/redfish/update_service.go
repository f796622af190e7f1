package redfish

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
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
	link
	ServiceEnabled    *bool
	FirmwareInventory link
	MaxImageSizeBytes int64
	MultipartURI      string     `json:"MultipartHttpPushUri"`
	PushURI           string     `json:"HttpPushUri"`
	MultipartTimes    applyTimes `json:"MultipartHttpPushUri@Redfish.OperationApplyTimeSupport"`
	PushReserved      bool       `json:"HttpPushUriTargetsBusy"`
	Status            resourceStatus
	Oem               json.RawMessage
	Actions           struct {
		Simple *struct {
			action
			Times applyTimes `json:"@Redfish.OperationApplyTimeSupport"`
		} `json:"#UpdateService.SimpleUpdate"`
	}

	protocols []string // that SimpleUpdate takes; empty if unknown
}

// updateServiceAt gives one that offers nothing if the BMC has none.
func (v *conversation) updateServiceAt(at link) (*updateService, *failure) {
	var service updateService
	if at.URI == "" {
		return &service, nil
	}
	if _, f := v.get(at.URI, &service); f != nil {
		return nil, f
	}
	service.link = at
	if simple := service.Actions.Simple; simple != nil {
		simple.Target = cmp.Or(simple.Target, strings.TrimSuffix(at.URI, "/")+"/Actions/UpdateService.SimpleUpdate")
	}
	return &service, nil
}

func (v *conversation) readUpdateService() (*updateService, *failure) {
	root, f := v.root()
	if f != nil {
		return nil, f
	}
	return v.updateServiceAt(root.UpdateService)
}

// updateService also finds the protocols of SimpleUpdate, which may cost a request.
func (v *conversation) updateService() (*updateService, *failure) {
	service, f := v.readUpdateService()
	if f == nil && service.Actions.Simple != nil {
		service.protocols = allowedValues(v, &service.Actions.Simple.action, "TransferProtocol",
			service.Actions.Simple.Protocols)
	}
	return service, f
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
	// A push to the inventory only stores the image, and installs nothing.
	if s.PushURI != "" && !s.FirmwareInventory.is(link{s.PushURI}) {
		methods = append(methods, PlainPush)
	}
	if methods == nil {
		return nil, "the BMC offers no way to update firmware: neither SimpleUpdate nor a push"
	}
	return methods, ""
}

// methodsFor gives the methods that can carry an image, or the reason why none can.
func (s *updateService) methodsFor(update driver.Update) (methods []UpdateMethod, obstacle string) {
	offered, obstacle := s.methods()
	if len(update.Targets) > 0 && obstacle == "" {
		if offered = slices.DeleteFunc(offered, func(method UpdateMethod) bool {
			return method == PlainPush
		}); len(offered) == 0 {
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
		if len(protocols) == 0 || slices.ContainsFunc(protocols, func(p string) bool {
			return strings.EqualFold(p, scheme)
		}) {
			methods = append(methods, method)
		}
		usable = append(usable, protocols...)
	}
	if methods == nil && obstacle == "" {
		slices.Sort(usable)
		obstacle = fmt.Sprintf("the BMC cannot take an image over %s; serve it over one of: %s", scheme,
			join(slices.Compact(usable)))
	}
	return methods, obstacle
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return strings.ToUpper(scheme)
}
