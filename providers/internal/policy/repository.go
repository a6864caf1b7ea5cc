package policy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mcpres/mcpres/providers/internal/git"
	"github.com/mcpres/mcpres/providers/internal/parsed"
)

// A repository is one that a judge has met.
type repository struct {
	*git.Repository
	tracked func() ([]string, error) // sorted, and spelled as they are compared
}

// repositoryAt returns the repository whose work tree starts at dir, or nil.
func (j *Judge) repositoryAt(dir string) (_ *repository, failure string) {
	marker, err := os.Lstat(filepath.Join(dir, ".git"))
	if err != nil {
		return nil, ""
	}
	if repo := j.repository(dir); repo != nil {
		return repo, ""
	}
	opened, err := openRepository(j.ctx, dir, marker)
	if err != nil {
		return nil, describe("the repository", err)
	}
	if opened == nil {
		return nil, ""
	}
	j.restsOn(opened.ConfigFiles()...)
	repo := &repository{opened, sync.OnceValues(func() ([]string, error) {
		j.restsOn(opened.IndexFile())
		return trackedPaths(j.ctx, opened)
	})}
	j.repositories.Store(dir, repo)
	return repo, ""
}

func (j *Judge) repository(dir string) *repository {
	found, _ := j.repositories.Load(dir)
	repo, _ := found.(*repository)
	return repo
}

func sameFolder(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// A keptRepository is git's answer about a folder, until a file that it rests on
// changes.
type keptRepository struct {
	repo   *git.Repository
	files  []string
	stamps []parsed.Stamp // nil if they had not settled
}

var keptRepositories = parsed.Cache[keptRepository]{Size: func(keptRepository) int64 { return 16 << 10 }}

// openRepository is [git.Open] for a folder whose .git is marker. It returns nil
// if that is no repository, and git passes over it.
func openRepository(ctx context.Context, dir string, marker fs.FileInfo) (*git.Repository, error) {
	current := func(k keptRepository) bool {
		return k.stamps != nil && slices.Equal(k.stamps, stampsOf(k.files, time.Now()))
	}
	k, err := keptRepositories.Make(ctx, dir, current, func(ctx context.Context) (keptRepository, error) {
		askedAt := time.Now()
		repo, err := git.Open(ctx, dir)
		if errors.Is(err, git.ErrNoWorkTree) || err == nil && !sameFolder(repo.WorkTree, dir) {
			if !marker.IsDir() {
				return keptRepository{}, nil // What it points to could come back at any time.
			}
			files := []string{filepath.Join(dir, ".git"), filepath.Join(dir, ".git", "HEAD"), filepath.Join(dir, ".git", "config")}
			return keptRepository{nil, files, stampsOf(files, askedAt)}, nil
		}
		if err != nil {
			return keptRepository{}, err
		}
		// A .git that is a file says where the repository is.
		files := append(repo.ConfigFiles(), filepath.Join(dir, ".git"))
		return keptRepository{repo, files, stampsOf(files, askedAt)}, nil
	})
	return k.repo, err
}

// stampsOf returns the stamps of the regular files, or nil if one had not settled at readAt.
func stampsOf(files []string, readAt time.Time) []parsed.Stamp {
	stamps := make([]parsed.Stamp, len(files))
	for i, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			stamps[i] = parsed.StampOf(info)
			if !stamps[i].Settled(readAt) {
				return nil
			}
		}
	}
	return stamps
}

// A list of paths takes about as much as the index that it comes from.
var trackedLists = parsed.Cache[[]string]{Growth: 2}

func trackedPaths(ctx context.Context, repo *git.Repository) ([]string, error) {
	info, err := os.Stat(repo.IndexFile())
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	foldCase := repo.IgnoresCase()
	index := parsed.File{Key: repo.IndexFile() + "\x00" + strconv.FormatBool(foldCase), Info: info, Read: repo.Tracked}
	return trackedLists.Get(ctx, index, func(_ context.Context, list []byte) ([]string, error) {
		paths := strings.Split(spell(string(list), foldCase), "\x00")
		slices.Sort(paths)
		return paths, nil
	})
}
