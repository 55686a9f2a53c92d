package trace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/vcdebug/vcdebug/cluster"
)

// Copy is a range of a history, to be saved as a trace of its own.
type Copy struct {
	History History
	List    *List
	// Edit, if set, gives what is written in place of each record.
	Edit Editor
	// Progress, if set, is told how many sessions are done.
	Progress func(done int)
}

// An Editor changes the records of a [Copy]. It is given them in order.
type Editor interface {
	Session(*Session) (*Session, error)
	Result(Result) Result
	Note(Note) Note
	// Preface is a note to begin the copy with.
	Preface() Note
}

// Saved says what a copy holds.
type Saved struct {
	First    uint64 `json:"first"`
	Last     uint64 `json:"last"`
	Sessions int    `json:"sessions"`
	// Lost counts the sessions that were damaged or had expired. The copy has gaps for them.
	Lost  int   `json:"lost"`
	Bytes int64 `json:"bytes"`
}

// ErrNoneInRange reports a range without a session that can be read.
var ErrNoneInRange = errors.New("no session is in that range")

// staging is where a copy is written until it is whole. Readers pass over it.
const staging = ".saving"

// CheckNewFolder says why a copy cannot be saved in dir, if that is plain already.
func CheckNewFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != "" {
		_, err = os.Stat(filepath.Dir(filepath.Clean(dir)))
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot save in %q: %w", dir, errors.Unwrap(err))
	case len(entries) > 0:
		return errOccupied(dir)
	}
	return nil
}

func errOccupied(dir string) error { return fmt.Errorf("%s is not empty; name a new folder", dir) }

// Save writes the copy into dir, which must be new or empty, one session at a
// time. Sessions keep their numbers. If it fails, dir is as it was.
func (c Copy) Save(ctx context.Context, dir string) (_ Saved, err error) {
	if len(c.List.Sessions) == 0 {
		return Saved{}, ErrNoneInRange
	}
	if err := errors.Join(ctx.Err(), CheckNewFolder(dir)); err != nil {
		return Saved{}, err
	}
	made, stage := os.Mkdir(dir, 0o700) == nil, filepath.Join(dir, staging)
	// Of two that save in one folder at once, only one can make this.
	if err := os.Mkdir(stage, 0o700); err != nil {
		return Saved{}, fmt.Errorf("cannot save in %q: %w", dir, errors.Unwrap(err))
	}
	defer func() {
		if _ = os.RemoveAll(stage); err != nil && made { // What stays is hidden, and no trace.
			_ = os.Remove(dir)
		}
	}()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 1 {
		return Saved{}, errOccupied(dir)
	}
	saved, err := c.write(ctx, stage)
	if err == nil {
		saved.Bytes, err = moveSegments(stage, dir)
	}
	return saved, err
}

// moveSegments moves all or none.
func moveSegments(from, to string) (bytes int64, err error) {
	files, err := dirStore(from).Segments()
	for i, file := range files {
		if err := os.Rename(filepath.Join(from, file.Name), filepath.Join(to, file.Name)); err != nil {
			for _, moved := range files[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(to, moved.Name)))
			}
			return 0, err
		}
		bytes += file.Size
	}
	return bytes, err
}

func (c Copy) write(ctx context.Context, dir string) (saved Saved, err error) {
	after := c.List.Sessions[0].ID - 1
	if len(c.List.Notes) > 0 {
		after = min(after, c.List.Notes[0].After)
	}
	w, err := NewWriter(dir, WriterOptions{After: after})
	if err != nil {
		return saved, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if c.Edit != nil {
		err = w.AppendNote(c.Edit.Preface())
	}
	done := 0
	for summary, note := range c.List.All() {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return saved, err
		}
		if note != nil {
			err = c.writeNote(w, *note, &saved)
			continue
		}
		if c.Progress != nil {
			c.Progress(done)
		}
		done++
		err = c.writeSession(w, summary.ID, &saved)
	}
	if err == nil && saved.Sessions == 0 {
		err = fmt.Errorf("%w that can be read", ErrNoneInRange)
	}
	if err == nil {
		err = saved.skipTo(w, c.List.Sessions[len(c.List.Sessions)-1].ID)
	}
	return saved, err
}

// skipTo records as a gap the sessions up to last that the copy lacks.
func (saved *Saved) skipTo(w *Writer, last uint64) error {
	if next := w.NextID(); next <= last {
		saved.Lost += int(last - next + 1)
		return w.AppendNote(Note{Kind: NoteGap, Missing: last - next + 1, Text: "the trace that this is a copy of had lost them"})
	}
	return nil
}

var errLater = errors.New("a later release recorded more of it than this one read: upgrade vcdebug")

func (c Copy) writeNote(w *Writer, n Note, saved *Saved) error {
	if n.Kind == NoteSkipped {
		return fmt.Errorf("after session %d: %w", n.After, errLater)
	}
	if err := saved.skipTo(w, n.After); err != nil {
		return err
	}
	if c.Edit != nil {
		n = c.Edit.Note(n)
	}
	return w.AppendNote(n)
}

func (c Copy) writeSession(w *Writer, id uint64, saved *Saved) error {
	var results []Result
	s, err := c.History.Session(id)
	if err == nil {
		results, err = c.History.Results(id)
	}
	if IsLost(err) { // The next record leaves a gap for it.
		return nil
	} else if err != nil {
		return err
	}
	s = new(*s)
	// This one is about the folder that it was read from.
	s.Origin.Warnings = s.Origin.WarningsExcept(cluster.WarnMixedTraces, cluster.WarnSkipped)
	edited := make([]Result, len(results))
	skipped := len(s.Skipped) > 0
	for i, r := range results {
		edited[i], skipped = r, skipped || r.Skipped
	}
	if skipped {
		return fmt.Errorf("session %d: %w", id, errLater)
	}
	if c.Edit != nil {
		if s, err = c.Edit.Session(s); err != nil {
			return fmt.Errorf("session %d: %w", id, err)
		}
		for i := range edited {
			edited[i] = c.Edit.Result(edited[i])
		}
	}
	if saved.Sessions == 0 {
		saved.First = id
	}
	saved.Sessions, saved.Last = saved.Sessions+1, id
	return errors.Join(saved.skipTo(w, id-1), w.Append(s), w.AppendResults(edited...))
}
