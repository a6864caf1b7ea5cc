package deps_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"slices"

	"github.com/mcpres/mcpres/providers/deps"
	"github.com/mcpres/mcpres/resources"
)

// composer reads PHP's Composer projects.
var composer = &deps.Format{
	Title:    "Composer",
	Markers:  []string{"composer.json"},
	Manifest: composerManifest,
	Graph:    composerGraph,
}

type composerPackage struct {
	Name, Version string
	Require       map[string]string
	RequireDev    map[string]string `json:"require-dev"`
}

func readJSON(p *deps.Project, name string, into any) (found bool, err error) {
	return p.Read(name, func(text string) error { return json.Unmarshal([]byte(text), into) })
}

func composerManifest(_ context.Context, p *deps.Project) (manifest any, err error) {
	_, err = readJSON(p, "composer.json", &manifest)
	return manifest, err
}

func composerGraph(_ context.Context, p *deps.Project) (*deps.Graph, error) {
	var own composerPackage
	if _, err := readJSON(p, "composer.json", &own); err != nil {
		return nil, err
	}
	var lock struct {
		Packages []composerPackage
		Dev      []composerPackage `json:"packages-dev"`
	}
	found, err := readJSON(p, "composer.lock", &lock)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, errors.New("there is no composer.lock; composer install writes it")
	}

	g := &deps.Graph{Self: &deps.Package{Name: own.Name}, Fetch: "composer install"}
	locked := slices.Concat(lock.Packages, lock.Dev)
	byName := map[string]*deps.Package{}
	for _, c := range locked {
		byName[c.Name] = &deps.Package{Name: c.Name, Version: c.Version, Dir: filepath.Join("vendor", c.Name)}
		g.Packages = append(g.Packages, byName[c.Name])
	}
	require := func(from *deps.Package, ranges map[string]string, dev bool) {
		for _, name := range slices.Sorted(maps.Keys(ranges)) {
			from.Requires = append(from.Requires, deps.Edge{Name: name, Range: ranges[name], To: byName[name], Dev: dev})
		}
	}
	require(g.Self, own.Require, false)
	require(g.Self, own.RequireDev, true)
	for _, c := range locked {
		require(byName[c.Name], c.Require, false)
	}
	return g, nil
}

func Example() {
	mux := resources.NewMux(nil)
	if err := mux.Add("php://", deps.New(composer, "testdata/blog", nil).Routes()...); err != nil {
		log.Fatal(err)
	}
	result, err := mux.Read(context.Background(), "php://packages/acme/log")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Contents[0].Text)
	// Output:
	// {"name":"acme/log","version":"3.0.2","note":"its code is not on disk (composer install fetches it)","why":[["acme/web@1.4.0","acme/log@3.0.2"]],"required_by":[{"name":"acme/web","version":"1.4.0","requires":"^3.0"}]}
}
