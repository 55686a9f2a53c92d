//go:build !unix || solaris || aix

package trace

import (
	"io"
	"os"
)

// lockFolder only holds dir open: this platform cannot lock a folder.
func lockFolder(dir string) (io.Closer, error) { return os.Open(dir) }
