package aam_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpres/mcpres/internal/testing/check"
	"github.com/mcpres/mcpres/providers/aam"
	"github.com/mcpres/mcpres/resources"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestSubscriptions(t *testing.T) {
	type step struct {
		change func(*fixture)
		want   string // in a read that follows an update
	}
	write := func(name, text, want string) step { return step{func(f *fixture) { f.write(name, text) }, want} }
	remove := func(name, want string) step { return step{func(f *fixture) { f.remove(name) }, want} }
	rename := func(name, text, want string) step {
		return step{func(f *fixture) {
			f.write(name+".tmp", text)
			check.Must(f.t, os.Rename(f.path(name+".tmp"), f.path(name)))
		}, want}
	}
	const (
		fresh    = "project/.aam/packages/fresh/aam.yaml"
		manifest = "{name: fresh, version: 1.0.0, description: New, artifacts: {agents: [{name: a, path: a, description: a}]}}"
	)
	install := write(lockFile, "packages:\n  fresh"+plainEntry, "fresh")
	for uri, steps := range map[string][]step{
		"config": {
			rename(projectConfig, "default_platform: one", "one"),
			remove("project", `"default_platform":"cursor"`),
			write(globalConfig, "default_platform: two", "two"),
			write(projectConfig, "default_platform: three", "three"),
		},
		"registries":         {write(globalConfig, "", "[]")},
		"sources":            {write(projectConfig, "sources: []", "[]")},
		"manifest":           {remove(ownManifest, "null"), write(ownManifest, "a: 1", `{"a":1}`)},
		"init_status":        {write("project/.github/copilot/a", "", `"detected_platform":"copilot"`), write(globalConfig, "", `"source_names":[]`)},
		"packages/installed": {write(lockFile, "[", "line"), install, write(fresh, manifest, `"agents":1`)},
		"packages/fresh":     {{install.change, "does not exist"}, rename(fresh, manifest, "New")},
		"sources/lab--kit": {
			write(kit+".git/HEAD", strings.Repeat("a", 40), "aaaa"),
			write(kit+"x/y/SKILL.md", "One", "One"),
			write(kit+"x/y/SKILL.md", "Two", "Two"),
			write(kit+".git/HEAD", strings.Repeat("b", 40), "bbbb"),
		},
	} {
		t.Run(uri, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, aam.Options{})
			mux := newMux(t, f.routes)
			read := func() string {
				result, err := mux.Read(t.Context(), "aam://"+uri)
				if err != nil {
					return err.Error()
				}
				return result.Contents[0].Text
			}
			updates, err := f.Watch("aam://" + uri)
			check.Must(f.t, err)
			for i, s := range steps {
				s.change(f)
				for heard := false; !heard; {
					select {
					case <-updates:
						heard = strings.Contains(read(), s.want)
					case <-time.After(10 * time.Second):
						t.Fatalf("step %d: no update; the resource is %s", i, read())
					}
				}
				// A late update for this step must not pass for the next one's.
				for quiet := false; !quiet; {
					select {
					case <-updates:
					case <-time.After(200 * time.Millisecond):
						quiet = true
					}
				}
			}
		})
	}
}

func TestInstallingAPackageChangesTheList(t *testing.T) {
	f := newFixture(t, aam.Options{})
	changed := make(chan struct{}, 100)
	for _, route := range f.routes {
		if route.WatchList != nil {
			check.Must(f.t, route.WatchList(t.Context(), new(resources.Request), func() { changed <- struct{}{} }))
		}
	}
	f.write(lockFile, "packages: {new: {version: 1.0.0, source: local, checksum: ''}}")
	select {
	case <-changed:
	case <-time.After(10 * time.Second):
		t.Fatal("no change was announced")
	}
}
