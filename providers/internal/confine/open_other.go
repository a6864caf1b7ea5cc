//go:build !unix

package confine

import "os"

const openFlags = os.O_RDONLY

func openForListing(dir *os.Root) (*os.File, error) { return dir.Open(".") }
