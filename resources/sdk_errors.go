package resources

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	codeLegacyNotFound = -32002
	firstModernVersion = "2026-07-28"
)

// isModern reports whether a request speaks protocol 2026-07-28 or later. The
// SDK's ProtocolVersion would give what a client asked for, not what it got.
func isModern(meta mcp.Meta) bool {
	version, _ := meta[mcp.MetaKeyProtocolVersion].(string)
	return version >= firstModernVersion
}

// isSDKNotFound reports whether err is what [mcp.ResourceNotFoundError]
// returns, whatever its wording is in this version of the SDK.
func isSDKNotFound(err error) bool {
	var got, want *jsonrpc.Error
	if !errors.As(err, &got) || !errors.As(mcp.ResourceNotFoundError(""), &want) {
		return false
	}
	return got.Message == want.Message && (got.Code == want.Code || got.Code == jsonrpc.CodeInvalidParams || got.Code == codeLegacyNotFound)
}

// wire returns the failure as the JSON-RPC error for a request that has meta.
func (f *failure) wire(meta mcp.Meta) error {
	switch {
	case f.own != nil:
		return f.own
	case f.kind == kindFailed:
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: f.message}
	case f.kind == kindInvalid:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: f.message}
	}
	wire := &jsonrpc.Error{Code: codeLegacyNotFound, Message: f.message}
	if isModern(meta) {
		wire.Code = jsonrpc.CodeInvalidParams
	}
	wire.Data, _ = json.Marshal(struct { // strings always encode
		URI         string   `json:"uri"`
		Suggestions []string `json:"suggestions"`
	}{f.uri, append([]string{}, f.suggestions...)})
	return wire
}
