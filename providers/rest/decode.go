package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// maxPageItems keeps a reply of "[{},{},...]" from taking far more memory than
// its size. Backends give at most about a thousand.
const maxPageItems = 10_000

func decodeItems[T any](body, path string) ([]T, error) {
	decoder, found := seek(body, path)
	if !found {
		return nil, resources.Failf("the backend's reply has no field %q", path)
	}
	switch first, err := decoder.Token(); {
	case err != nil:
		return nil, unexpected(err)
	case first == nil: // Go's servers write an empty list as null.
		return nil, nil
	case first != json.Delim('['):
		return nil, unexpected(errors.New("the page is no array (ItemsField)"))
	}
	var items []T
	for decoder.More() {
		if len(items) == maxPageItems {
			return nil, resources.Failf("the backend's page is over the limit of %d items", maxPageItems)
		}
		var item T
		if err := decoder.Decode(&item); err != nil {
			return nil, unexpected(err)
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil { // The array is cut short.
		return nil, unexpected(err)
	}
	return items, nil
}

// unexpected keeps the cause, which may quote the body, for the log.
func unexpected(cause error) error {
	return fmt.Errorf("%w: %w", resources.Failf("the backend's reply is not the JSON that this server expects"), cause)
}

// seek returns a decoder at the field of body that a path such as "a.b" leads
// to, or at its start if the path is "".
func seek(body, path string) (decoder *json.Decoder, found bool) {
	decoder = json.NewDecoder(strings.NewReader(strings.TrimPrefix(body, "\uFEFF")))
	decoder.UseNumber()
	if path == "" {
		return decoder, true
	}
	var skipped json.RawMessage
	for name := range strings.SplitSeq(path, ".") {
		if first, _ := decoder.Token(); first != json.Delim('{') {
			return nil, false
		}
		for key, _ := decoder.Token(); key != name; key, _ = decoder.Token() {
			if key == json.Delim('}') || decoder.Decode(&skipped) != nil {
				return nil, false
			}
		}
	}
	return decoder, true
}
