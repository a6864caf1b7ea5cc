package packages

// The types in this file are what clients see of a LibrarySource. A project can
// have thousands of libraries, so nothing that is empty is sent.

type libraryOriginJSON struct {
	Source string `json:"source,omitempty"`
	Name   string `json:"source_name,omitempty"`
	Commit string `json:"source_commit,omitempty"`
}

type librarySummaryJSON struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	Usage
	libraryOriginJSON
	Artifacts map[string]int `json:"artifacts,omitempty"`
	Checksum  string         `json:"checksum,omitempty"`
	Note      string         `json:"note,omitempty"`
}

type libraryJSON struct {
	Name             string   `json:"name"`
	Version          string   `json:"version,omitempty"`
	InstalledVersion string   `json:"installed_version,omitempty"`
	Description      string   `json:"description,omitempty"`
	Author           string   `json:"author,omitempty"`
	License          string   `json:"license,omitempty"`
	Repository       string   `json:"repository,omitempty"`
	Homepage         string   `json:"homepage,omitempty"`
	Keywords         []string `json:"keywords,omitempty"`
	libraryOriginJSON
	Artifacts    map[string][]Artifact `json:"artifacts,omitempty"`
	Platforms    map[string]any        `json:"platforms,omitempty"`
	Dependencies map[string]string     `json:"dependencies,omitempty"`
	detailsJSON
}

func librarySummariesJSON(all []Summary) []librarySummaryJSON {
	out := make([]librarySummaryJSON, len(all))
	for i := range all {
		s := &all[i]
		out[i] = librarySummaryJSON{
			Name:              s.Name,
			Version:           s.Version,
			Usage:             s.Usage,
			libraryOriginJSON: libraryOriginJSON(s.Origin),
			Artifacts:         s.Artifacts,
			Checksum:          s.Checksum,
			Note:              s.Note,
		}
	}
	return out
}

func newLibraryJSON(p *Package) *libraryJSON {
	return &libraryJSON{
		Name:              p.Name,
		Version:           p.Version,
		InstalledVersion:  p.InstalledVersion,
		Description:       p.Description,
		Author:            p.Author,
		License:           p.License,
		Repository:        p.Repository,
		Homepage:          p.Homepage,
		Keywords:          p.Keywords,
		libraryOriginJSON: libraryOriginJSON(p.Origin),
		Artifacts:         p.Artifacts,
		Platforms:         p.Platforms,
		Dependencies:      p.Dependencies,
		detailsJSON:       newDetailsJSON(p),
	}
}
