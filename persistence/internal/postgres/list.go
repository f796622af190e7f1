package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Conditions is a WHERE clause in the making. A list names only the filters that it was given, and
// is planned with their values, so that it gets the index that suits them.
type Conditions struct {
	clauses []string
	args    []any
}

// Add takes a clause with a ? for each argument.
func (c *Conditions) Add(clause string, args ...any) {
	for _, arg := range args {
		c.args = append(c.args, arg)
		clause = strings.Replace(clause, "?", "$"+strconv.Itoa(len(c.args)), 1)
	}
	c.clauses = append(c.clauses, clause)
}

// Equal adds a filter unless its value is empty.
func (c *Conditions) Equal(column, value string) {
	if value != "" {
		c.Add(column+" = ?", value)
	}
}

// Query runs a SELECT under the conditions. An error shows when the rows are read.
func (c *Conditions) Query(ctx context.Context, db Querier, selecting, order string, limit int) pgx.Rows {
	sql := fmt.Sprintf("%s WHERE %s ORDER BY %s LIMIT %d", selecting, strings.Join(c.clauses, " AND "), order, limit)
	rows, _ := db.Query(ctx, sql, append([]any{pgx.QueryExecModeCacheDescribe}, c.args...)...)
	return rows
}

// Page is a part of a list: at most Limit items, from after the key After.
type Page struct {
	After string
	Limit int
}

// ListByKey reads a page of a small table, whose rows are the fields of T in order.
func ListByKey[T any](
	ctx context.Context, db Querier, selecting, keyColumn, only string, page Page, key func(T) string,
) (items []T, next string, err error) {
	c := &Conditions{}
	c.Add(keyColumn+" > ?", page.After)
	c.Equal(keyColumn, only)
	if items, err = pgx.CollectRows(c.Query(ctx, db, selecting, keyColumn, page.Limit+1),
		pgx.RowToStructByPos[T]); err != nil {
		return nil, "", fmt.Errorf("reading a list: %w", err)
	}
	items, next = Cut(items, page, key)
	return items, next, nil
}

// Cut takes the items of a query that has asked for one more than the page holds. It gives the page's items, and the
// key to go on from if there are more.
func Cut[T any](items []T, page Page, key func(T) string) (_ []T, next string) {
	if len(items) <= page.Limit {
		return items, ""
	}
	return items[:page.Limit], key(items[page.Limit-1])
}
