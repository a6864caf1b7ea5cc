package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/mcpres/mcpres/resources"
)

// maxPageItems keeps a reply of "[{},{},...]" from taking far more memory than
// its size. Backends give at most about a thousand. It also bounds the fields
// beside them.
const maxPageItems = 10_000

// decodeItem returns the item at path. isItem tells whether an empty one is what
// was asked for, as item number 0 may be.
func decodeItem[T any](body, path string, isItem func(T) bool) (item T, err error) {
	decoder, err := decoderAt(body, path)
	if err != nil {
		return item, err
	}
	if err := decoder.Decode(&item); err != nil {
		return item, unexpected(err)
	}
	// Package json takes an object of another shape for an empty item, which a model would believe.
	if value := reflect.Indirect(reflect.ValueOf(item)); !value.IsValid() || value.IsZero() && !isItem(item) {
		return item, unexpected(fmt.Errorf("the item has none of the fields of %T (ItemField)", item))
	}
	return item, nil
}

func decodeItems[T any](body, path string) ([]T, error) {
	decoder, err := decoderAt(body, path)
	if err != nil {
		return nil, err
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

func newDecoder(body string) *json.Decoder {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(body, "\uFEFF")))
	decoder.UseNumber()
	return decoder
}

// decoderAt returns a decoder whose next value is the field at path.
func decoderAt(body, path string) (*json.Decoder, error) {
	decoder := newDecoder(body)
	if found, err := seek(decoder, path); !found {
		return nil, cmp.Or(err, resources.Failf("the backend's reply has no field %q", path))
	}
	return decoder, nil
}

// seek moves to the field that a path such as "a.b" leads to. For "" it stays.
func seek(decoder *json.Decoder, path string) (found bool, err error) {
	if path == "" {
		return true, nil
	}
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return false, nil
	}
	name, rest, _ := strings.Cut(path, ".")
	var skipped json.RawMessage
	for range maxPageItems {
		switch key, err := decoder.Token(); {
		case err != nil:
			return false, unexpected(err)
		case key == json.Delim('}'):
			return false, nil
		case key == name:
			return seek(decoder, rest)
		}
		if err := decoder.Decode(&skipped); err != nil {
			return false, unexpected(err)
		}
	}
	return false, resources.Failf("the backend's page is over the limit of %d fields", maxPageItems)
}
