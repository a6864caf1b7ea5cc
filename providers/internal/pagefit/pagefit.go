// Package pagefit sizes a page of JSON to a request's budget.
package pagefit

import (
	"sort"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources"
)

// Count returns how many of n items fit in budget bytes, where page(k) makes the
// answer that holds k of them. It returns at least 1 unless n is 0, so that
// paging goes on. A budget of 0 has no limit.
func Count[T any](n, budget int, page func(k int) (T, error)) int {
	tooLarge := func(k int) bool {
		res, err := encode(k, page)
		return err == nil && len(res.Contents[0].Text) > budget // the caller meets an error again
	}
	if budget <= 0 || n <= 1 || !tooLarge(n) {
		return n
	}
	return 1 + sort.Search(n-2, func(i int) bool { return tooLarge(i + 2) })
}

// Largest returns the answer that holds [Count] items.
func Largest[T any](n, budget int, page func(k int) (T, error)) (*mcp.ReadResourceResult, error) {
	return encode(Count(n, budget, page), page)
}

func encode[T any](k int, page func(k int) (T, error)) (*mcp.ReadResourceResult, error) {
	answer, err := page(k)
	if err != nil {
		return nil, err
	}
	return resources.JSON(answer)
}
