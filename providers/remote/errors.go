package remote

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/mcpres/mcpres/resources"
)

// errUnavailable leaves the cause to the log, as it may name a host or a key.
var errUnavailable = resources.Failf("the upstream server is unavailable; try again later")

const codeLegacyNotFound = -32002

// The SDK wraps these in errors of its own, when the upstream gave no answer.
var (
	errSDKRejected = jsonrpc.Error{Code: -32005, Message: "rejected by transport"}
	errSDKClosing  = jsonrpc.Error{Code: -32004, Message: "connection is closing"}
)

// upstreamError returns the error that the upstream answered with, or nil if err
// is not an answer.
func upstreamError(err error) *jsonrpc.Error {
	var wire *jsonrpc.Error
	if !errors.As(err, &wire) {
		return nil
	}
	for _, own := range []jsonrpc.Error{errSDKRejected, errSDKClosing} {
		if wire.Code == own.Code && wire.Message == own.Message {
			return nil
		}
	}
	return wire
}

// saysNotFound matches how the common SDKs say that a resource is missing, once
// the URI is taken out. The group is a reason, if the message goes on to one.
var saysNotFound = regexp.MustCompile(`(?is)^(?:MCP error -?\d+: )*(?:resource\W+not found|unknown resource)\b[\s:'"]*(.*)$`)

// relay returns the error for the caller of a request about uri, which is the
// upstream's spelling. An answer keeps its code, message and data.
//
// The exception is not-found, which the Mux has to word itself: its code depends
// on the caller's protocol version, and it may suggest only what the caller may
// see. "Resource not found: app://a (deleted)" becomes NotFoundf("deleted").
func relay(err error, uri string) error {
	wire := upstreamError(err)
	if wire == nil {
		return err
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
		return wire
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
