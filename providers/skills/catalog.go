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
	"slices"
	"strings"
	"unicode/utf8"
)

// Clients need only take skills up to these limits.
const (
	maxPortableFiles = 512
	maxPortableBytes = 16 << 20
)

const (
	skillLeftOut = "a skill is left out"
	skillAtRisk  = "a skill is served, but a client may refuse it"
)

// A catalog is the skills as one request finds them. It holds their folders open.
type catalog struct {
	library *Library
	sources []*source
	skills  []*skill         // sorted by path
	broken  map[string]error // why a skill is left out, by its path
	walked  []string         // the names of the folders and links that were met
}

type skill struct {
	path  string  // of its folder, in URIs
	main  *file   // its SKILL.md
	files []*file // with main, and those of the skills nested in it
	parsedSkillFile
}

// parsedSkillFile is what is kept of a SKILL.md. It has front or fault.
type parsedSkillFile struct {
	front  *frontMatter
	fault  error
	digest digest
}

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
	c := &catalog{library: l, broken: map[string]error{}}
	firstSegment, _, _ := strings.Cut(near, "/")
	for _, location := range locations {
		src, err := openSource(location)
		if err == nil {
			c.sources = append(c.sources, src)
			err = c.addSource(ctx, src, firstSegment)
		}
		if ctx.Err() != nil {
			c.close()
			return nil, ctx.Err()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.warn("a folder of skills is left out", location, location.Path, err.Error())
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
	entries, err := fs.ReadDir(src.entries, src.top)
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
			c.library.warn(skillLeftOut, src.Location, path.Join(src.top, e.Name()), err.Error())
			continue
		}
		c.addWalked(ctx, &w, earlier)
	}
	return nil
}

// addSingleSkill adds a Location that is itself a skill. An fs.FS has no name of
// its own, so the path is the name in the front matter.
func (c *catalog) addSingleSkill(ctx context.Context, src *source) error {
	w := walker{library: c.library, source: src}
	if err := w.walk(ctx, place{name: src.top}); err != nil {
		return err
	}
	i := slices.IndexFunc(w.files, func(f *file) bool { return f.path == skillFile })
	if i < 0 {
		return nil // The walk has logged why.
	}
	// A broken skill needs no good name, since it will be left out.
	name := "-"
	if parsed := c.parse(ctx, w.files[i]); parsed.fault == nil {
		name = parsed.front.name
	}
	for _, f := range w.files {
		f.path = name + "/" + f.path
	}
	c.addWalked(ctx, &w, slices.Clone(c.skills))
	return nil
}

// addWalked adds a skill for each SKILL.md that w found. earlier are the skills
// of the Locations before w's.
func (c *catalog) addWalked(ctx context.Context, w *walker, earlier []*skill) {
	location := w.source.Location
	c.walked = append(c.walked, w.folders...)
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
		rival := s.overlapping(earlier)
		if rival != nil && rival.digest == s.digest {
			continue
		}
		if err := s.check(rival, c.library.maxFileBytes); err != nil {
			c.broken[s.path] = err
			c.library.warn(skillLeftOut, location, main.name, err.Error())
			continue
		}
		for _, risk := range s.risks() {
			c.library.warn(skillAtRisk, location, main.name, risk)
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

// check says why s cannot be served.
func (s *skill) check(rival *skill, maxFileBytes int64) error {
	if s.fault != nil {
		return s.fault
	}
	if folderName := path.Base(s.path); s.front.name != folderName {
		return fmt.Errorf("line %d: the name %q must be that of the skill's folder, %q", s.front.nameLine, s.front.name, folderName)
	}
	if rival != nil {
		return fmt.Errorf("an earlier folder has another skill at %q", rival.path)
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
	parsed, err := c.library.frontMatter.get(f, func() (parsedSkillFile, error) {
		data, err := c.read(ctx, f)
		if err != nil {
			return parsedSkillFile{}, err
		}
		front, fault := parseFrontMatter(data)
		return parsedSkillFile{front, fault, newDigest(data)}, nil
	})
	if err != nil {
		return parsedSkillFile{fault: err}
	}
	return parsed
}

func (c *catalog) digestOf(ctx context.Context, s *skill, f *file) (digest, error) {
	if f == s.main {
		return s.digest, nil
	}
	return c.library.digests.get(f, func() (digest, error) {
		data, err := c.read(ctx, f)
		return newDigest(data), err
	})
}

func (c *catalog) read(ctx context.Context, f *file) ([]byte, error) {
	return f.source.root.Read(ctx, f.name, c.library.maxFileBytes)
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

// whyMissing returns the fault of a broken skill that a path is in, or nil.
func (c *catalog) whyMissing(missing string) error {
	for dir := missing; dir != "." && dir != "/"; dir = path.Dir(dir) {
		if fault := c.broken[dir]; fault != nil {
			return fmt.Errorf("the skill is not served: %s/%s: %w", dir, skillFile, fault)
		}
	}
	return nil
}
