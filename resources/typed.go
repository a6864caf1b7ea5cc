package resources

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpres/mcpres/resources/internal/binding"
)

// Typed returns the route with a Read that binds the variables to a struct,
// calls read, and encodes what that returns as JSON. A string or a []byte is
// sent as it is if the route's MIMEType is not JSON, and so is any Out of type
// *[mcp.ReadResourceResult].
//
//	type args struct {
//		ProjectID int                               // {project_id} or {projectid}, in any case
//		Limit     int      `uri:"max" default:"20"` // {?max}
//		Tags      []string `uri:"tag"`              // {?tag*}
//		Since     *time.Time                        // {?since}: nil if absent
//		Sort      string   `jsonschema:"name or date"`
//	}
//
// A field is a string, a number, a bool, a [time.Duration], an
// [encoding.TextUnmarshaler], or a pointer to or a slice of one. The tag
// `uri:"-"` skips a field. A value that does not parse gives the client an error
// that names the variable. Numbers, bools and an [encoding.TextMarshaler] get
// one spelling before anything else sees them, so [Options.Authorize] is given
// "7" for "007".
//
// [Mux.Add] fails unless fields and variables pair up, though the variables of
// the base need no field. An In of struct{} binds nothing, and fits any pattern.
//
// The template's _meta gets two JSON Schemas: "mcpres/variables", with the
// types, defaults and jsonschema tags, and "mcpres/result".
func Typed[In, Out any](route Route, read func(ctx context.Context, req *Request, in In) (Out, error)) Route {
	inType, outType := reflect.TypeFor[In](), reflect.TypeFor[Out]()
	unfitted := binding.New(inType)
	route.binder = unfitted
	if outType != reflect.TypeFor[*mcp.ReadResourceResult]() {
		route.resultType = outType
		if route.MIMEType == "" {
			route.MIMEType = jsonType
		}
	}
	if read == nil {
		route.Read = nil // for Add to report
		return route
	}
	mimeType := route.MIMEType
	route.Read = func(ctx context.Context, req *Request) (*mcp.ReadResourceResult, error) {
		// The host may have moved this Read to another route, or changed the type.
		binder, mimeType := unfitted, mimeType
		if req.Route != nil && req.Route.entry != nil && req.Route.entry.binder.Binds(inType) {
			binder, mimeType = req.Route.entry.binder, req.Route.MIMEType
		}
		var in In
		if err := binder.Bind(reflect.ValueOf(&in).Elem(), req.values); err != nil {
			return nil, Invalidf("%w", err)
		}
		out, err := read(ctx, req, in)
		if err != nil {
			return nil, err
		}
		return encodeTyped(out, mimeType)
	}
	return route
}

// encodeTyped makes a result of what a Typed function returned. Its MIME type
// is left for the Mux to fill in with the route's.
func encodeTyped(out any, mimeType string) (*mcp.ReadResourceResult, error) {
	if res, ok := out.(*mcp.ReadResourceResult); ok {
		return res, nil
	}
	if _, encodesItself := out.(json.Marshaler); !encodesItself && mimeType != "" && !isJSONType(mimeType) {
		switch v := reflect.Indirect(reflect.ValueOf(out)); {
		case v.Kind() == reflect.String:
			return Text(v.String())
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
			return Blob(v.Bytes(), "")
		}
	}
	res, err := JSON(out)
	if err != nil {
		return nil, err
	}
	res.Contents[0].MIMEType = ""
	return res, nil
}

// schemas is what Typed adds to a template's _meta. It is worked out when the
// template is first listed.
type schemas struct {
	once sync.Once
	all  mcp.Meta
}

// meta returns the route's Meta, with the schemas.
func (s *schemas) meta(e *entry) mcp.Meta {
	s.once.Do(func() {
		s.all = e.route.Meta
		if e.binder == nil {
			return
		}
		if schema := e.binder.Schema(); schema != nil {
			s.all = withMeta(s.all, "mcpres/variables", schema)
		}
		if e.route.resultType == nil || !isJSONType(e.route.MIMEType) {
			return
		}
		if schema := binding.ResultSchema(e.route.resultType); schema != nil {
			s.all = withMeta(s.all, "mcpres/result", schema)
		}
	})
	return s.all
}
