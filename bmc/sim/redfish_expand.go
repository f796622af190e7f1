package sim

import (
	"maps"
	"net/http"
	"slices"
)

// expandQueries are what an iLO offers: one level, and nothing under Links.
var expandQueries = []string{".", ".($levels=1)"}

func expandSupport() object {
	return object{"ExpandQuery": object{
		"ExpandAll": false, "Links": false, "NoLinks": true, "Levels": true, "MaxLevels": 1,
	}}
}

// routeExpanded answers a request with $expand. A resource that hangs or fails takes the whole answer with it.
func (b *BMC) routeExpanded(c call, query string) reply {
	if !slices.Contains(expandQueries, query) {
		return refusal(http.StatusNotImplemented, "QueryNotSupported", "The only $expand offered is .($levels=1).")
	}
	answer := b.route(c)
	if answer.status != http.StatusOK {
		return answer
	}
	for _, reference := range references(answer.body) {
		uri, _ := reference["@odata.id"].(string)
		switch target := b.route(call{Request: c.Request, path: uri}); {
		case target.hangs || target.status >= http.StatusInternalServerError:
			return target
		case target.status == http.StatusOK:
			maps.Copy(reference, target.body)
		}
	}
	return answer
}

// references gives the links that are a property of body, or in a list that is one.
func references(body object) []object {
	var all []object
	for _, value := range body {
		switch value := value.(type) {
		case object:
			all = append(all, value)
		case []object:
			all = append(all, value...)
		}
	}
	return slices.DeleteFunc(all, func(o object) bool { return len(o) != 1 || o["@odata.id"] == nil })
}
