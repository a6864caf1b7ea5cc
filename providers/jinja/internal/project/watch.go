package project

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/mcpres/mcpres/providers/jinja/internal/config"
	"github.com/mcpres/mcpres/providers/templates"
)

// maxWatched bounds the folders that one subscription can make the server watch.
const maxWatched = 2048

// Watch calls changed when a topic has changed, until ctx ends.
func (p *Project) Watch(ctx context.Context, topic templates.Topic, changed func()) error {
	switch topic.Kind {
	case templates.ListTopic:
		return p.watchList(ctx, changed)
	case templates.CheckTopic:
		return p.watch(ctx, "", func(s *Snapshot) (any, error) { return s.Check(topic.Keep) }, changed)
	}
	if err := p.mayServe(ctx, topic.Path); err != nil {
		return err
	}
	return p.watch(ctx, topic.Path, func(s *Snapshot) (any, error) {
		switch topic.Kind {
		case templates.ASTTopic:
			return s.howParsed(topic.Path)
		case templates.OutlineTopic:
			return s.Outline(topic.Path)
		}
		return s.Diagnostics(topic.Path)
	}, changed)
}

// watch calls changed when the state that read returns has changed. It watches
// the folders that read looked at, and the file name, which may be "".
func (p *Project) watch(ctx context.Context, name string, read func(*Snapshot) (any, error), changed func()) error {
	var state, announced uint64 // hashes; the two functions below never run at once
	started := false
	return p.folder.Watch(ctx, func() []string {
		watched, err := With(ctx, p, nil, func(s *Snapshot) ([]string, error) {
			value, err := read(s)
			state = s.hashState(name, value, err)
			return s.watchedPaths(), nil
		})
		if err != nil {
			state = 0
		}
		if !started {
			started, announced = true, state
		}
		return append(watched, ".", config.File, cmp.Or(name, "."))
	}, func() {
		if state != announced {
			announced = state
			changed()
		}
	})
}

// hashState includes the file's stamp, because a client may have read the file
// between two saves that cancel out.
func (s *Snapshot) hashState(name string, value any, err error) uint64 {
	var hash maphash.Hash
	hash.SetSeed(hashSeed)
	_ = json.NewEncoder(&hash).Encode(value) // a report is always JSON
	fmt.Fprint(&hash, err)
	if name != "" && s.role(name) != notServed {
		if v := s.version(name); v.err == nil {
			fmt.Fprint(&hash, v.stamp, v.record.hash)
		}
	}
	return hash.Sum64()
}

// watchedPaths returns the folders that the snapshot listed, those nearest the
// root first, and the links that it read through.
func (s *Snapshot) watchedPaths() []string {
	paths := s.folders.keys()
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), strings.Compare(a, b))
	})
	paths = append(paths, slices.DeleteFunc(s.versions.keys(), s.isDirect)...)
	return append(paths[:min(len(paths), maxWatched)], cmp.Or(s.settings.text.schemaPath, config.SchemaFile))
}

// howParsed returns what the tree of a template depends on besides its text.
func (s *Snapshot) howParsed(name string) (any, error) {
	p, err := s.parseTemplate(name, s.limits())
	if err != nil {
		return nil, err
	}
	return fmt.Sprint(p.dialect.Name, s.settings.text, len(p.file.Nodes)), nil
}

// watchList calls changed when a file with diagnostics comes or goes, until ctx ends.
func (p *Project) watchList(ctx context.Context, changed func()) error {
	var mu sync.Mutex
	var last uint64
	update := func() (differs bool) {
		mu.Lock()
		defer mu.Unlock()
		now, _ := With(ctx, p, nil, func(s *Snapshot) (uint64, error) {
			var hash maphash.Hash
			hash.SetSeed(hashSeed)
			count := 0
			err := s.List("", true, func(name string) bool {
				fmt.Fprintln(&hash, name)
				count++
				return count < s.maxEntries
			})
			return hash.Sum64(), err
		})
		differs, last = now != last, now
		return differs
	}
	announce := func() {
		if update() && ctx.Err() == nil {
			changed()
		}
	}
	update()
	err := errors.Join(
		p.folder.WatchTree(ctx, announce),
		p.folder.Watch(ctx, func() []string { return []string{config.File} }, announce))
	announce() // for what changed while the watches were set up
	return err
}
