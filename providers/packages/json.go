package packages

import "cmp"

// The types in this file are what clients see. They differ from the exported
// types so that a source needs no pointers, and no fields that can be worked out
// from others.

type originJSON struct {
	Source string  `json:"source"`
	Name   *string `json:"source_name"`
	Commit *string `json:"source_commit"`
}

type summaryJSON struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	originJSON
	ArtifactCount int            `json:"artifact_count"`
	Artifacts     map[string]int `json:"artifacts"`
	Checksum      *string        `json:"checksum"`
}

type packageJSON struct {
	Name             string                `json:"name"`
	Version          string                `json:"version"`
	Description      string                `json:"description"`
	Author           *string               `json:"author"`
	License          *string               `json:"license"`
	Repository       *string               `json:"repository"`
	Homepage         *string               `json:"homepage"`
	Keywords         []string              `json:"keywords"`
	Artifacts        map[string][]Artifact `json:"artifacts"`
	Dependencies     map[string]string     `json:"dependencies"`
	Platforms        map[string]any        `json:"platforms"`
	Installed        bool                  `json:"installed"`
	InstalledVersion string                `json:"installed_version"`
	originJSON
}

func summariesJSON(all []Summary) []summaryJSON {
	out := make([]summaryJSON, len(all))
	for i := range all {
		s := &all[i]
		out[i] = summaryJSON{
			Name:       s.Name,
			Version:    s.Version,
			originJSON: newOriginJSON(&s.Origin),
			Artifacts:  orEmpty(s.Artifacts),
			Checksum:   orNull(&s.Checksum),
		}
		for _, n := range s.Artifacts {
			out[i].ArtifactCount += n
		}
	}
	return out
}

func newPackageJSON(p *Package) *packageJSON {
	artifacts := map[string][]Artifact{}
	for kind, list := range p.Artifacts {
		if len(list) > 0 {
			artifacts[kind] = list
		}
	}
	return &packageJSON{
		Name:             p.Name,
		Version:          p.Version,
		Description:      p.Description,
		Author:           orNull(&p.Author),
		License:          orNull(&p.License),
		Repository:       orNull(&p.Repository),
		Homepage:         orNull(&p.Homepage),
		Keywords:         append([]string{}, p.Keywords...),
		Artifacts:        artifacts,
		Dependencies:     orEmpty(p.Dependencies),
		Platforms:        orEmpty(p.Platforms),
		Installed:        true,
		InstalledVersion: cmp.Or(p.InstalledVersion, p.Version),
		originJSON:       newOriginJSON(&p.Origin),
	}
}

func newOriginJSON(o *Origin) originJSON {
	return originJSON{Source: o.Source, Name: orNull(&o.Name), Commit: orNull(&o.Commit)}
}

func orNull(s *string) *string {
	if *s == "" {
		return nil
	}
	return s
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}
