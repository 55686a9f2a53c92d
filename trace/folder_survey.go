package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// enter makes and locks the folder, and takes over what it holds.
func (f *folder) enter() (err error) {
	if err := os.MkdirAll(f.dir, 0o750); err != nil {
		return err
	}
	if f.place, err = os.Stat(f.dir); err != nil {
		return err
	}
	if f.lock, err = lockFolder(f.dir); err != nil {
		return err
	}
	if err := f.survey(); err != nil {
		return errors.Join(err, f.leave())
	}
	return nil
}

// leave lets go of the folder, and changes nothing in it.
func (f *folder) leave() (err error) {
	if f.current != nil {
		err = f.current.file.Close()
	}
	if f.lock != nil {
		err = errors.Join(err, f.lock.Close())
	}
	f.current, f.lock = nil, nil
	return err
}

// intact reports whether what is written next could be read. Writing to a
// file that was deleted or replaced does not fail.
func (f *folder) intact() bool {
	place, err := os.Stat(f.dir)
	return f.lock != nil && err == nil && os.SameFile(place, f.place) && (f.current == nil || f.current.intact())
}

// reenter starts again from what the folder holds now.
func (f *folder) reenter() error {
	if f.current != nil {
		f.old = append(f.old, f.current.asOld())
	}
	_ = f.leave() // Nobody can read what it might have failed to write.
	old, last := f.old, f.last
	f.old = nil
	if len(old) > 0 {
		f.last = min(last, old[0].after)
	}
	if err := f.enter(); err != nil {
		f.old, f.last = old, last
		return err
	}
	f.last, f.inherited = min(f.last, last), opening{}
	f.deleted, f.reopened = f.deleted+last-f.last, f.reopened+1
	return nil
}

// survey goes on with the trace that it has been writing, or at first with
// that of the last segment. It leaves alone any file that no writer made.
func (f *folder) survey() error {
	files, err := dirStore(f.dir).Segments()
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(file SegmentFile) bool { return !segmentPattern.MatchString(file.Name) })
	if last := len(files) - 1; last >= 0 && files[last].Size < headerSize {
		if err := os.Remove(f.path(files[last].Name)); err != nil {
			return err
		}
		files = files[:last]
	}
	newest := -1
	for i, file := range slices.Backward(files) {
		name := parseSegmentName(file.Name)
		f.sequence, f.trace = max(f.sequence, name.sequence), cmp.Or(f.trace, name.trace)
		if name.trace == f.trace {
			newest = max(newest, i)
		}
	}
	f.trace = cmp.Or(f.trace, randomPart())
	for i, file := range files {
		pass, err := readSegment(dirStore(f.dir), file, 0)
		if err == nil && i <= newest {
			err = f.takeOver(file, pass, i == newest)
		}
		if err != nil {
			return err
		}
		if resumed := i == newest && f.current != nil; !resumed && pass.flaw != errForeign {
			f.old = append(f.old, oldSegment{file, pass.after})
		}
	}
	return f.findReservation()
}

// leastRecord is fewer bytes than any session's record takes.
const leastRecord = 20

func (f *folder) takeOver(file SegmentFile, pass reading, newest bool) (err error) {
	if pass.end > 0 {
		f.last = pass.after
	}
	for _, each := range pass.records {
		f.last = max(f.last, each.note.After+each.note.Missing)
		if each.kind == recordSession {
			f.last = max(f.last, each.summary.ID)
		}
	}
	if first := pass.firstSession(); first != nil {
		f.inherited = opening{file, first.input}
	}
	switch torn := pass.end > 0 && (pass.flaw == errCut || pass.flaw == "" && !pass.closed); {
	case newest && torn:
		f.current, err = resumeSegment(f.path(file.Name), pass)
	case newest && !pass.closed:
		// Sessions may lie behind the damage, and no ID is ever used twice.
		f.last += uint64(file.Size-pass.end) / leastRecord
	}
	return err
}

// A reservation is an empty file that is named after the last session lost.
// A full volume still takes one, so the next writer can record the gap and
// does not use those IDs again.
const reservationPrefix = "vctrace-lost-through-"

func (f *folder) reservation(id uint64) string { return f.path(fmt.Sprint(reservationPrefix, id)) }

func (f *folder) findReservation() error {
	names, err := fs.Glob(os.DirFS(f.dir), reservationPrefix+"*")
	f.reserved = 0
	for _, name := range names {
		if id, err := strconv.ParseUint(strings.TrimPrefix(name, reservationPrefix), 10, 63); err == nil {
			f.reserved = max(f.reserved, id)
		}
	}
	return err
}

// reserve does what it can: its caller has a failure to report already.
func (f *folder) reserve(id uint64) {
	if f.lock != nil && os.WriteFile(f.reservation(id), nil, 0o640) == nil {
		f.release()
		f.reserved = id
	}
}

func (f *folder) release() {
	if f.reserved != 0 {
		_ = os.Remove(f.reservation(f.reserved)) // One that stays is outrun by the log.
		f.reserved = 0
	}
}
