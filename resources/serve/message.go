package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	methodInitialize   = "initialize"
	methodInitialized  = "notifications/initialized"
	methodSetLevel     = "logging/setLevel"
	methodCancelled    = "notifications/cancelled"
	methodListen       = "subscriptions/listen"
	methodAcknowledged = "notifications/subscriptions/acknowledged"
)

// Protocol versions are dates, so they compare as strings.
const (
	firstUnbatchedVersion = "2025-06-18"
	firstStatelessVersion = "2026-07-28"
)

func startsBatch(data []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) }

// decodeMessages decodes one JSON-RPC message, or a batch of them.
func decodeMessages(data []byte) (msgs []jsonrpc.Message, isBatch bool, err error) {
	if !startsBatch(data) {
		msg, err := jsonrpc.DecodeMessage(data)
		if err != nil {
			return nil, false, err
		}
		return []jsonrpc.Message{msg}, false, nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return nil, true, err
	}
	if len(items) == 0 {
		return nil, true, errors.New("the batch is empty")
	}
	for _, item := range items {
		msg, err := jsonrpc.DecodeMessage(item)
		if err != nil {
			return nil, true, err
		}
		msgs = append(msgs, msg)
	}
	return msgs, true, nil
}

// params holds the parameters that this package looks at, of any method.
type params struct {
	ProtocolVersion string          `json:"protocolVersion"` // initialize
	RequestID       json.RawMessage `json:"requestId"`       // notifications/cancelled
	URI             string          `json:"uri"`             // resources/read
	Arguments       struct {
		URI string `json:"uri"`
	} `json:"arguments"` // tools/call
	Meta struct {
		ProtocolVersion string          `json:"io.modelcontextprotocol/protocolVersion"`
		SubscriptionID  json.RawMessage `json:"io.modelcontextprotocol/subscriptionId"`
	} `json:"_meta"`
}

// paramsOf leaves out what is malformed, which is for the SDK to report.
func paramsOf(req *jsonrpc.Request) params {
	var p params
	_ = json.Unmarshal(req.Params, &p)
	return p
}

// decodeID returns the zero ID unless data is a JSON string or number.
func decodeID(data []byte) jsonrpc.ID {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return jsonrpc.ID{}
	}
	id, _ := jsonrpc.MakeID(value)
	return id
}

// errorReply returns a reply that fails the request id. With the zero ID the
// reply has no id, which is how MCP says that the request's could not be read.
func errorReply(id jsonrpc.ID, code int64, format string, args ...any) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}
