package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"example.com/reeve/api/wire"
)

// list follows a list's pages to its end, or until it has limit items if that is not zero.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) (wire.List[T], error) {
	const pageSize = 2000
	all := wire.List[T]{Items: []T{}}
	if query == nil {
		query = url.Values{}
	}
	for {
		size := pageSize
		if limit > 0 {
			size = min(size, limit-len(all.Items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := call[wire.List[T]](ctx, c, request{method: http.MethodGet, path: path, query: query})
		if err != nil {
			return wire.List[T]{}, err
		}
		all.Items, all.Next, all.Position = append(all.Items, page.Items...), page.Next, page.Position
		if page.Next == "" || len(all.Items) == limit {
			return all, nil
		}
		query.Set("cursor", page.Next)
	}
}

// parameters makes a query of the values that are not empty, and of a label selector.
func parameters(values map[string]string, labels map[string]string) url.Values {
	query := url.Values{}
	for name, value := range values {
		if value != "" {
			query.Set(name, value)
		}
	}
	for key, value := range labels {
		query.Add("label", key+"="+value)
	}
	return query
}

// flag is a boolean parameter that is left out when it is false.
func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}
