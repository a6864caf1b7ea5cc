package config_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpres/mcpres/providers/config"
	"github.com/mcpres/mcpres/providers/mask"
	"github.com/mcpres/mcpres/resources"
)

type settings struct {
	Theme   string `json:"theme"`
	APIKey  string `json:"apiKey"`
	Proxy   string `json:"proxy"`
	Webhook string `json:"webhook"`
}

var current = settings{"dark", "k-123", "http://me:pw@proxy.example.com", "https://example.com/hooks/456"}

func load(context.Context) (settings, error) { return current, nil }

func Example() {
	opts := &config.Options{Mask: &mask.Options{SecretKeys: []string{"webhook"}}}
	mux := resources.NewMux(nil)
	if err := mux.Add("brush://", config.Routes(load, opts)...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "brush://config")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// {"theme":"dark","apiKey":"***","proxy":"http://***@proxy.example.com","webhook":"***"}
}
