package trace

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

const (
	// blockSlack is what a file system may lose of freed bytes by rounding to blocks.
	blockSlack = 16 << 10
	// leastPatience is how many writes must fail before a doubtful deletion:
	// a minute's, at a session a second.
	leastPatience = 64
)

// retain deletes the oldest segments until need more bytes may be kept.
func (f *folder) retain(need int64) error {
	if f.overRetention(need) {
		f.forgetDeleted()
	}
	for f.overRetention(need) {
		if _, err := f.deleteOldest(); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) overRetention(need int64) bool {
	tooMany := len(f.old) > 1 && f.last >= f.old[1].after+maxRetainedSessions
	return f.Retention > 0 && len(f.old) > 0 && (f.oldBytes()+need > f.Retention || tooMany)
}

// forgetDeleted stops counting the segments that somebody else has deleted.
func (f *folder) forgetDeleted() {
	f.old = slices.DeleteFunc(f.old, func(s oldSegment) bool {
		_, err := os.Lstat(f.path(s.Name))
		return errors.Is(err, fs.ErrNotExist)
	})
}

// deleteOldest deletes a closed segment or, if there is none, the current one.
func (f *folder) deleteOldest() (freed int64, err error) {
	if len(f.old) == 0 {
		s := f.current
		f.current = nil
		return s.size, errors.Join(s.file.Close(), os.Remove(s.path))
	}
	oldest := f.old[0]
	if err := os.Remove(f.path(oldest.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	f.old = slices.Delete(f.old, 0, 1)
	return oldest.Size, nil
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// withRoom calls write and, while the volume is full, deletes the oldest
// segment and calls it again. A log without a retention keeps everything.
func (f *folder) withRoom(write func() error) error {
	err := write()
	if f.Retention == 0 || !isFull(err) {
		return err
	}
	f.forgetDeleted()
	some, all := f.thrift.permit(f.written)
	for freed := int64(0); some && isFull(err) && f.worthDeleting(freed, all); err = write() {
		size, failure := f.deleteOldest()
		if failure != nil {
			return errors.Join(err, failure)
		}
		if freed == 0 {
			f.thrift.begin(f.written)
		}
		freed += size
		f.thrift.freed = freed
	}
	return err
}

// worthDeleting reports whether deleting more than was freed so far could let
// the write through. Unless all may go, one segment of sessions stays.
func (f *folder) worthDeleting(freed int64, all bool) bool {
	spare, segments, wanted := f.oldBytes(), len(f.old), f.wanted
	if s := f.current; s != nil && s.sessions > 0 {
		spare, segments = spare+s.size, segments+1
		if segments == 1 {
			wanted = max(wanted, s.baseSize) // The whole input would have to be written again.
		}
	}
	return (segments > 1 || segments == 1 && all) && freed+spare >= wanted && freed < wanted+blockSlack
}

// thrift keeps a log from feeding its history to another program that takes
// whatever room is freed on the volume.
type thrift struct {
	// freed is what the last deletion gave, and written the log's count then.
	freed, written int64
	// failures counts the writes that have found the volume full since, and
	// strikes the deletions in a row that followed a wasted one.
	failures, strikes int
}

// wasted reports whether most of the room last freed went to somebody else.
func (t *thrift) wasted(written int64) bool { return written-t.written < t.freed/2 }

// permit counts a failed write, and says whether some or all of the history
// may go for it. After a waste it waits, four times as long each time, and the
// last segment stays. That also waits until deleting has been seen to help.
func (t *thrift) permit(written int64) (some, all bool) {
	t.failures++
	due := t.failures>>(2*t.strikes) >= leastPatience
	if t.wasted(written) {
		return due, false
	}
	return true, due || t.freed > 0
}

func (t *thrift) begin(written int64) {
	next := thrift{written: written}
	if t.wasted(written) {
		next.strikes = t.strikes + 1
	}
	*t = next
}
