module github.com/mcpres/mcpres/examples/ebiten

go 1.25.0

require (
	github.com/hajimehoshi/ebiten/v2 v2.8.8
	github.com/modelcontextprotocol/go-sdk v1.9.1
	github.com/mcpres/mcpres v0.0.0
)

require (
	github.com/ebitengine/gomobile v0.0.0-20240911145611-4856209ac325 // indirect
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/purego v0.8.0 // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/jezek/xgb v1.1.1 // indirect
	github.com/segmentio/asm v1.1.3 // indirect
	github.com/segmentio/encoding v0.5.4 // indirect
	github.com/yosida95/uritemplate/v3 v3.0.2 // indirect
	golang.org/x/oauth2 v0.36.0 // indirect
	golang.org/x/sync v0.22.0 // indirect
	golang.org/x/sys v0.47.0 // indirect
	golang.org/x/time v0.15.0 // indirect
)

replace github.com/mcpres/mcpres => ../..
