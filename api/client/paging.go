package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"example.com/reeve/api/wire"
)

const usualPageSize = 2000

// list follows a list's pages to its end, or until it has limit items if that is not zero.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, limit int) (wire.List[T], error) {
	return joinPages(ctx, c, path, query, usualPageSize, limit, func(page *wire.List[T]) *wire.List[T] { return page })
}

// joinPages is list for pages that have more than their list. It gives the last page, with the items of all.
func joinPages[Page, T any](
	ctx context.Context, c *Client, path string, query url.Values, pageSize, limit int, listOf func(*Page) *wire.List[T],
) (Page, error) {
	items := []T{}
	if query == nil {
		query = url.Values{}
	}
	for {
		size := pageSize
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := call[Page](ctx, c, request{method: http.MethodGet, path: path, query: query})
		if err != nil {
			return page, err
		}
		part := listOf(&page)
		if items = append(items, part.Items...); part.Next == "" || limit > 0 && len(items) == limit {
			part.Items = items
			return page, nil
		}
		query.Set("cursor", part.Next)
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
