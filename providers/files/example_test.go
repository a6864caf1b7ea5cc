package files_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/mcpres/mcpres/providers/files"
	"github.com/mcpres/mcpres/resources"
)

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("file:///", files.New("testdata/notes", nil).Routes()...); err != nil {
		log.Fatal(err)
	}

	for _, uri := range []string{"file:///", "file:///todo.md"} {
		res, err := mux.Read(context.Background(), uri)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Contents[0].MIMEType, res.Contents[0].Text)
	}
	// Output:
	// application/json {"entries":[{"name":"todo.md","type":"file","uri":"file:///todo.md","mime_type":"text/markdown","size":19}]}
	// text/markdown - Water the plants
}

func ExampleNewFS() {
	manual := fstest.MapFS{"guide/start.md": {Data: []byte("# Start here")}} // or an embed.FS

	mux := resources.NewMux(nil)
	if err := mux.Add("app://manual/", files.NewFS(manual, nil).Routes()...); err != nil {
		log.Fatal(err)
	}

	res, err := mux.Read(context.Background(), "app://manual/guide/start.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Contents[0].Text)
	// Output: # Start here
}

func Example_search() {
	project := fstest.MapFS{
		"cmd/main.go": {Data: []byte("package main\n// TODO: flags\n")},
	}
	mux := resources.NewMux(nil)
	if err := mux.Add("file:///", files.NewFS(project, nil).Routes()...); err != nil {
		log.Fatal(err)
	}

	for _, uri := range []string{"file:///cmd/?glob=**/*.go", "file:///cmd/?grep=todo&icase=true&context=1"} {
		res, err := mux.Read(context.Background(), uri)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(res.Contents[0].Text)
	}
	// Output:
	// {"entries":[{"name":"main.go","path":"cmd/main.go","type":"file","uri":"file:///cmd/main.go","mime_type":"text/x-go","size":28}]}
	// {"matches":[{"uri":"file:///cmd/main.go","lines":["1-package main","2:// TODO: flags"]}]}
}

func Example_tenants() {
	// The folder testdata/notes is the root of the tenant "notes".
	tree := files.New("testdata", &files.Options{TenantVar: "tenant"})
	mux := resources.NewMux(nil)
	if err := mux.Add("app://{tenant}/files/", tree.Routes()...); err != nil {
		log.Fatal(err)
	}

	res, err := mux.Read(context.Background(), "app://notes/files/todo.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(res.Contents[0].Text)
	// Output: - Water the plants
}
