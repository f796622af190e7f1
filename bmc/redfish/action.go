package redfish

import (
	"net/http"

	"github.com/stmcginnis/gofish/schemas"
)

// action is an entry of a resource's Actions.
type action struct {
	Target        string              `json:"target"`
	Info          string              `json:"@Redfish.ActionInfo"`
	ResetTypes    []schemas.ResetType `json:"ResetType@Redfish.AllowableValues"`
	Protocols     []string            `json:"TransferProtocol@Redfish.AllowableValues"`
	Sanitizations []string            `json:"SanitizationType@Redfish.AllowableValues"`
}

// allowedValues gives the inline list, or else that of the ActionInfo. Empty means unknown.
func allowedValues[T ~string](v *conversation, a *action, parameter string, inline []T) []T {
	if len(inline) > 0 || a.Info == "" {
		return inline
	}
	var info struct {
		Parameters []struct {
			Name            string
			AllowableValues []T
		}
	}
	if _, f := v.get(a.Info, &info); f != nil {
		return nil
	}
	for _, p := range info.Parameters {
		if p.Name == parameter {
			return p.AllowableValues
		}
	}
	return nil
}

// post sends an action to the target that the BMC advertised.
func post[T any](v *conversation, target string, payload T) (*reply, *failure) {
	path, f := v.resolve(target)
	if f != nil {
		return nil, f
	}
	return v.send(jsonRequest(http.MethodPost, path, payload))
}
