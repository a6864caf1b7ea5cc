package remote

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/internal/jsonsize"
	"github.com/mcpres/mcpres/internal/redact"
	"github.com/mcpres/mcpres/resources"
)

// errUnavailable leaves the cause to the log, as it may name a host or a key.
var errUnavailable = resources.Failf("the upstream server is unavailable; try again later")

const (
	codeLegacyNotFound = -32002
	codeFault          = -32900 // carries a fault through the SDK, and goes no further

	maxErrorBytes = 4 << 10 // of an upstream's message, and of its data
)

// The SDK wraps these in errors of its own, when the upstream gave no answer.
// To errors.Is, all errors of one code are alike.
var (
	errSDKRejected = &jsonrpc.Error{Code: -32005, Message: "rejected by transport"}
	errSDKClosing  = &jsonrpc.Error{Code: -32004, Message: "connection is closing"}
)

// upstreamError returns the error that the upstream answered with, or nil if err
// is not one.
func upstreamError(err error) *jsonrpc.Error {
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) || wire.Code == codeFault {
		return nil
	}
	for _, own := range []*jsonrpc.Error{errSDKRejected, errSDKClosing} {
		if wire.Code == own.Code && wire.Message == own.Message {
			return nil
		}
	}
	return wire
}

// A fault is a bad answer to one request. Its text is fit to show to the caller.
type fault struct{ text string }

var errMalformed = faultf("sent a reply that is not valid MCP")

func faultf(format string, args ...any) *fault {
	return &fault{"the upstream server " + fmt.Sprintf(format, args...)}
}

func tooLarge(limit int) *fault {
	return faultf("sent a reply over the limit of %d bytes (MaxMessageBytes)", limit)
}

func (f *fault) Error() string { return f.text }

// replyTo returns a reply that fails a request with the fault.
func (f *fault) replyTo(id jsonrpc.ID) []byte {
	data, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: codeFault, Message: f.text}}) // text always encodes
	return data
}

// faultOf returns the fault that err stems from, or nil.
func faultOf(err error) error {
	var (
		own       *fault
		wire      *jsonrpc.Error
		wrongType *json.UnmarshalTypeError
		badBlob   base64.CorruptInputError
	)
	switch {
	case errors.As(err, &own):
		return own
	case errors.As(err, &wire) && wire.Code == codeFault:
		return &fault{wire.Message}
	case errors.As(err, &wrongType), errors.As(err, &badBlob):
		return errMalformed
	}
	return nil
}

// isAnswer reports whether err shows that the upstream is there.
func isAnswer(err error) bool { return upstreamError(err) != nil || faultOf(err) != nil }

// masked is an error whose text is fit for a log. That of the SDK may have the
// URL, with a key in it.
type masked struct{ error }

func (m masked) Unwrap() error { return m.error }

func (m masked) Error() string {
	if cause := faultOf(m.error); cause != nil {
		return forLog(cause.Error())
	}
	return forLog(m.error.Error())
}

func forLog(text string) string { return clip(redact.ForLog(text), maxErrorBytes/4) }

func clip(text string, limit int) string {
	if n := jsonsize.Prefix(text, limit); n < len(text) {
		return text[:n] + "..."
	}
	return text
}

// shorten fits an upstream's error to a budget, which is 0 if there is none.
func shorten(wire *jsonrpc.Error, budget int) *jsonrpc.Error {
	limit := maxErrorBytes
	if budget > 0 {
		limit = min(limit, budget/3)
	}
	short := &jsonrpc.Error{Code: wire.Code, Message: clip(wire.Message, limit), Data: wire.Data}
	if len(wire.Data) > limit {
		short.Data = nil
		short.Message += fmt.Sprintf(" (its %d bytes of data are left out)", len(wire.Data))
	}
	return short
}

// saysNotFound matches how the common SDKs say that a resource is missing, once
// the URI is taken out. The group is a reason, if the message goes on to one.
var saysNotFound = regexp.MustCompile(`(?is)^(?:MCP error -?\d+: )*(?:resource\W+not found|unknown resource)\b[\s:'"]*(.*)$`)

// relay returns the error for the caller of a request about uri, which is the
// upstream's spelling. An answer keeps its code, message and data, up to a size.
//
// The exception is not-found, which the Mux has to word itself: its code depends
// on the caller's protocol version, and it may suggest only what the caller may
// see. "Resource not found: app://a (deleted)" becomes NotFoundf("deleted").
func relay(err error, uri string, budget int) error {
	wire := upstreamError(err)
	if wire == nil {
		return err
	}
	switch wire.Code {
	case mcp.CodeURLElicitationRequired, mcp.CodeHeaderMismatch, mcp.CodeUnsupportedProtocolVersion:
		// These codes are about our connection, and would mislead the caller about its own.
		return resources.Failf("the upstream server refused: %s", wire.Message)
	}
	match := saysNotFound.FindStringSubmatch(strings.Replace(wire.Message, uri, "", 1))
	reason := wire.Message
	switch {
	case match != nil && (wire.Code == codeLegacyNotFound || wire.Code == jsonrpc.CodeInvalidParams):
		reason = match[1]
		if strings.HasPrefix(reason, "(") && strings.HasSuffix(reason, ")") {
			reason = reason[1 : len(reason)-1]
		}
	case wire.Code != codeLegacyNotFound && !namesMissingURI(wire):
		return shorten(wire, budget)
	}
	if strings.Trim(reason, ". ") == "" {
		return resources.ErrNotFound
	}
	return resources.NotFoundf("%s", reason)
}

// namesMissingURI reports whether an error has the form that protocol 2026-07-28
// gives to not-found: invalid params, with the URI as its data.
func namesMissingURI(wire *jsonrpc.Error) bool {
	var data struct{ URI string }
	return wire.Code == jsonrpc.CodeInvalidParams && json.Unmarshal(wire.Data, &data) == nil && data.URI != ""
}
