package skills

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcpres/mcpres/providers/internal/confine"
	"github.com/mcpres/mcpres/providers/internal/policy"
	"github.com/mcpres/mcpres/resources"
)

// Clients need only take skills up to these limits.
const (
	maxPortableFiles = 512
	maxPortableBytes = 16 << 20
)

const (
	skillLeftOut   = "a skill is left out"
	fileLeftOut    = "a file or folder is left out of the skills"
	skillNotListed = "a skill is left out of skills/list, and served only as ordinary resources"
	skillAtRisk    = "a skill is served, but a client may refuse it"
)

// A catalog is the skills as one request finds them. It holds their folders open.
type catalog struct {
	library *Library
	sources []*source
	skills  []*skill // sorted by path
	folders []string // the paths of all folders, empty ones too
	walked  []string // the names of the folders and links that were met
}

type skill struct {
	path  string  // of its folder, in URIs
	main  *file   // its SKILL.md
	files []*file // with main, and those of the skills nested in it
	parsedSkillFile
}

// parsedSkillFile is what is kept of a SKILL.md.
type parsedSkillFile struct {
	front  frontMatter // as much as could be read
	fault  error       // why the extension may not list the skill
	digest digest
}

func (p parsedSkillFile) size() int64 { return int64(len(p.front.json) + len(p.front.description)) }

// name is the skill's in lists. A valid skill's front matter has the same.
func (s *skill) name() string { return path.Base(s.path) }

type digest struct {
	sum  string // "sha256:" and hex digits
	size int64
}

func newDigest(data []byte) digest {
	sum := sha256.Sum256(data)
	return digest{"sha256:" + hex.EncodeToString(sum[:]), int64(len(data))}
}

// scan finds the skills. If near is not "", it may leave out those whose path
// starts with another segment than near does. The caller closes the catalog.
func (l *Library) scan(ctx context.Context, near string) (*catalog, error) {
	return l.scanLocations(ctx, l.locations, near)
}

func (l *Library) scanLocations(ctx context.Context, locations []*Location, near string) (*catalog, error) {
	c := &catalog{library: l}
	firstSegment, _, _ := strings.Cut(near, "/")
	for _, location := range locations {
		src, err := l.openSource(ctx, location)
		if err == nil {
			c.sources = append(c.sources, src)
			err = c.addSource(ctx, src, firstSegment)
		}
		if ctx.Err() != nil {
			c.close()
			return nil, ctx.Err()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.warn(ctx, "a folder of skills is left out", location, location.Path, err.Error())
		}
	}
	slices.SortFunc(c.skills, func(a, b *skill) int { return cmp.Compare(a.path, b.path) })
	return c, nil
}

func (c *catalog) close() {
	for _, src := range c.sources {
		src.root.Close()
	}
}

func (c *catalog) addSource(ctx context.Context, src *source, only string) error {
	entries, err := src.root.ReadDir(src.top)
	if err != nil {
		return err
	}
	if hasSkillFile(entries) {
		return c.addSingleSkill(ctx, src)
	}
	earlier := slices.Clone(c.skills)
	for _, e := range entries {
		if only != "" && e.Name() != only {
			continue
		}
		w := walker{library: c.library, source: src}
		err := w.visit(ctx, &place{name: src.top}, e)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			c.library.warn(ctx, skillLeftOut, src.Location, path.Join(src.top, e.Name()), err.Error())
			continue
		}
		c.addWalked(ctx, &w, earlier)
	}
	return nil
}

// addSingleSkill adds a Location that is itself a skill. An fs.FS has no name of
// its own, so the path is the name in the front matter, if that has a valid one.
func (c *catalog) addSingleSkill(ctx context.Context, src *source) error {
	w := walker{library: c.library, source: src}
	if err := w.walk(ctx, place{name: src.top}); err != nil {
		return err
	}
	i := slices.IndexFunc(w.files, func(f *file) bool { return f.path == skillFile })
	if i < 0 {
		return nil // The walk has logged why.
	}
	name := c.parse(ctx, w.files[i]).front.name
	if name == "" && src.FS == nil {
		name = filepath.Base(filepath.Join(src.Dir, src.Path))
	} else if name == "" {
		name = path.Base(path.Join("skill", src.Path))
	}
	for _, f := range w.files {
		f.path = name + "/" + f.path
	}
	for i, folder := range w.folders {
		w.folders[i] = path.Join(name, folder)
	}
	c.addWalked(ctx, &w, slices.Clone(c.skills))
	return nil
}

// addWalked adds a skill for each SKILL.md that w found. earlier are the skills
// of the Locations before w's.
func (c *catalog) addWalked(ctx context.Context, w *walker, earlier []*skill) {
	location := w.source.Location
	c.walked = append(c.walked, w.met...)
	for _, folder := range w.folders {
		if !slices.ContainsFunc(earlier, func(s *skill) bool { return isUnder(s.path, folder) }) {
			c.folders = append(c.folders, folder)
		}
	}
	for i, main := range w.files {
		if path.Base(main.path) != skillFile {
			continue
		}
		s := &skill{path: path.Dir(main.path), main: main, parsedSkillFile: c.parse(ctx, main)}
		s.files = filesAround(w.files, i, s.path)
		if ctx.Err() != nil || errors.Is(s.fault, fs.ErrNotExist) { // It was just deleted.
			continue
		}
		// One skill is often linked or copied into the folders of several agents.
		if rival := s.overlapping(earlier); rival != nil {
			if rival.digest != s.digest {
				c.library.warn(ctx, skillLeftOut, location, main.name, fmt.Sprintf("an earlier folder has another skill at %q", rival.path))
			}
			continue
		}
		s.fault = s.check(c.library.maxFileBytes)
		if s.fault != nil {
			c.library.warn(ctx, skillNotListed, location, main.name, s.fault.Error())
		} else {
			for _, risk := range s.risks() {
				c.library.warn(ctx, skillAtRisk, location, main.name, risk)
			}
		}
		c.skills = append(c.skills, s)
	}
}

// filesAround returns the files under dir, which are next to the one at i.
func filesAround(files []*file, i int, dir string) []*file {
	start, end := i, i
	for start > 0 && isUnder(dir, files[start-1].path) {
		start--
	}
	for end < len(files) && isUnder(dir, files[end].path) {
		end++
	}
	return files[start:end]
}

// overlapping returns a skill whose URIs would mix with those of s, or nil.
func (s *skill) overlapping(others []*skill) *skill {
	var found *skill
	for _, other := range others {
		if other.path == s.path {
			return other
		}
		if isUnder(other.path, s.path) || isUnder(s.path, other.path) {
			found = other
		}
	}
	return found
}

// check says why the extension may not list s.
func (s *skill) check(maxFileBytes int64) error {
	if s.fault != nil {
		return s.fault
	}
	if s.front.name != s.name() {
		return fmt.Errorf("line %d: the name %q must be that of the skill's folder, %q", s.front.nameLine, s.front.name, s.name())
	}
	for _, f := range s.files {
		if f.info.Size() > maxFileBytes {
			return fmt.Errorf("%s is larger than the limit of %d bytes", f.path, maxFileBytes)
		}
	}
	return nil
}

// risks lists the limits of the specifications that s is over.
func (s *skill) risks() []string {
	var risks []string
	if length := utf8.RuneCountInString(s.front.description); length > maxDescriptionLength {
		risks = append(risks, fmt.Sprintf("its description has %d characters, and the limit is %d", length, maxDescriptionLength))
	}
	if len(s.files) > maxPortableFiles {
		risks = append(risks, fmt.Sprintf("it has over %d files", maxPortableFiles))
	}
	var size int64
	for _, f := range s.files {
		size += f.info.Size()
	}
	if size > maxPortableBytes {
		risks = append(risks, fmt.Sprintf("its files have over %d MiB", maxPortableBytes>>20))
	}
	return risks
}

// parse takes the front matter and the digest from one read, so that they agree.
func (c *catalog) parse(ctx context.Context, f *file) parsedSkillFile {
	result, err := c.library.skillFiles.Get(ctx, f.toParse(c.library.maxFileBytes), func(ctx context.Context, data []byte) (parsedSkillFile, error) {
		front, fault := parseFrontMatter(ctx, data)
		return parsedSkillFile{front, fault, newDigest(data)}, nil
	})
	if err != nil {
		return parsedSkillFile{fault: err}
	}
	return result
}

func (c *catalog) digestOf(ctx context.Context, s *skill, f *file) (digest, error) {
	if f == s.main {
		return s.digest, nil
	}
	return c.library.digests.Get(ctx, f.toParse(c.library.maxFileBytes), func(_ context.Context, data []byte) (digest, error) {
		return newDigest(data), nil
	})
}

// file returns the file of a served skill at a path, or nil.
func (c *catalog) file(filePath string) *file {
	for _, s := range c.skills {
		if !isUnder(s.path, filePath) {
			continue
		}
		if i := slices.IndexFunc(s.files, func(f *file) bool { return f.path == filePath }); i >= 0 {
			return s.files[i]
		}
	}
	return nil
}

// whyMissing returns the error for a path that is not served: the policy's
// refusal, if it has one.
func (c *catalog) whyMissing(missing string) error {
	if i := slices.IndexFunc(c.skills, func(s *skill) bool { return isUnder(s.path, missing) }); i >= 0 {
		main := c.skills[i].main
		name := path.Dir(main.name) + strings.TrimPrefix(missing, c.skills[i].path)
		return cmp.Or(refusal(main.source, name, missing), resources.ErrNotFound)
	}
	for _, src := range c.sources {
		if _, err := src.root.Stat(src.top); err != nil {
			continue
		}
		if err := refusal(src, src.top+"/"+missing, missing); err != nil {
			return err
		}
	}
	return resources.ErrNotFound
}

// refusal returns the error for a name that the policy refuses, or else nil.
func refusal(src *source, name, shown string) error {
	if _, err := src.root.Stat(name); errors.As(err, new(*policy.Refusal)) {
		return confine.Explain(confine.Rename(err, shown))
	}
	return nil
}
