//go:build unix && !solaris && !aix

package trace

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// lockFolder keeps other writers out of dir until it is closed or the process
// ends. Where the file system has no locks, writing goes on without one.
func lockFolder(dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(errors.New("another process is writing a trace there"), f.Close())
	}
	return f, nil
}
