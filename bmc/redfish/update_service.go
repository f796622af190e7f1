package redfish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/schemas"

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
	schemas.UpdateService
	link
	extra struct {
		// ServiceEnabled is nil when the BMC does not say, which gofish takes for false.
		ServiceEnabled    *bool
		FirmwareInventory link
		MultipartTimes    applyTimes `json:"MultipartHttpPushUri@Redfish.OperationApplyTimeSupport"`
		Actions           struct {
			Simple *struct {
				action
				Times applyTimes `json:"@Redfish.OperationApplyTimeSupport"`
			} `json:"#UpdateService.SimpleUpdate"`
		}
	}

	protocols []string // that SimpleUpdate takes; empty if unknown
}

// updateServiceAt gives one that offers nothing if the BMC has none.
func (v *conversation) updateServiceAt(at link) (service *updateService, f *failure) {
	service = &updateService{link: at}
	if at.URI == "" {
		return service, nil
	}
	if service.UpdateService, f = getResource[schemas.UpdateService](v, at.URI, &service.extra); f != nil {
		return nil, f
	}
	if simple := service.extra.Actions.Simple; simple != nil {
		simple.Target = cmp.Or(simple.Target, strings.TrimSuffix(at.URI, "/")+"/Actions/UpdateService.SimpleUpdate")
	}
	return service, nil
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
	if f == nil && service.extra.Actions.Simple != nil {
		service.protocols = allowedValues(v, &service.extra.Actions.Simple.action, "TransferProtocol",
			service.extra.Actions.Simple.Protocols)
	}
	return service, f
}

func (s *updateService) methods() (methods []UpdateMethod, obstacle string) {
	if s.extra.ServiceEnabled != nil && !*s.extra.ServiceEnabled {
		return nil, "the BMC's update service is switched off"
	}
	if s.extra.Actions.Simple != nil {
		methods = append(methods, SimpleUpdate)
	}
	if s.MultipartHTTPPushURI != "" {
		methods = append(methods, MultipartPush)
	}
	// A push to the inventory only stores the image, and installs nothing.
	if s.HTTPPushURI != "" && !s.extra.FirmwareInventory.is(link{s.HTTPPushURI}) {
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
