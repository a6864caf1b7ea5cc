//go:build !unix

package confine

import (
	"io/fs"
	"os"
	"path"
)

const openFlags = os.O_RDONLY

func openDirIn(root *os.Root, name string) (*os.File, error) { return root.Open(name) }

func (d *Dir) openDirAt(name string) (*os.File, error) {
	return d.root.os.Open(path.Join(d.resolved, name))
}

func (d *Dir) openAt(name string) (fs.File, error) {
	return d.root.fsys.Open(path.Join(d.resolved, name))
}

func (d *Dir) lstatAt(name string) (fs.FileInfo, error) {
	return d.root.os.Lstat(path.Join(d.resolved, name))
}
