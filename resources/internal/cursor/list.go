// Package cursor makes the cursors of paged answers, and measures their pages.
// A cursor holds no server state, so it works on any replica.
package cursor

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
)

// A List says where the next page of one of the protocol's lists starts.
type List struct {
	Method string `json:"l"`           // the list that it belongs to
	Host   string `json:"h,omitempty"` // the host's own cursor; its pages come first
	Position
}

// A Position is that of the last entry sent, and the zero Position is the
// start. It is a place in an order, so it survives changes to the list.
type Position struct {
	Late    bool   `json:"i,omitempty"` // it is an instance, in a list that has those last
	Pattern string `json:"p,omitempty"`
	Tenant  string `json:"t,omitempty"`
	URI     string `json:"u,omitempty"`
	Key     []byte `json:"k,omitempty"` // from which the route's List can resume
	Count   int    `json:"n,omitempty"` // of the entries sent since the order began
}

// Encode returns the text that a client is given.
func (c List) Encode() string {
	data, _ := json.Marshal(c) // these fields always encode
	return base64.RawURLEncoding.EncodeToString(data)
}

// DecodeList is the inverse of [List.Encode]. The empty text is the start.
func DecodeList(method, text string) (List, error) {
	var c List
	if text == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(data, &c) != nil || c.Method != method || c.Count < 0 {
		return List{}, fmt.Errorf("invalid cursor: want the nextCursor of an earlier %s", method)
	}
	return c, nil
}
