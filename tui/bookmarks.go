package tui

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/tui/record"
)

// A bookmark is a step. One past a session's last stands for its overview.
type bookmark struct {
	session record.Ref
	step    int
}

func (b bookmark) compare(other bookmark) int {
	return cmp.Or(b.session.Compare(other.session), cmp.Compare(b.step, other.step))
}

// findBookmark returns the place on the screen, and where the bookmarks have it or would.
func (m *model) findBookmark() (here bookmark, at int, set bool) {
	here = bookmark{m.top().at.Ref, m.top().at.Step}
	at, set = slices.BinarySearchFunc(m.bookmarks, here, bookmark.compare)
	return here, at, set
}

func (m *model) toggleBookmark() {
	if here, at, set := m.findBookmark(); set {
		m.bookmarks = slices.Delete(m.bookmarks, at, at+1)
		m.say("Bookmark cleared.")
	} else {
		m.bookmarks = slices.Insert(m.bookmarks, at, here)
		m.say("Bookmark set. ' comes back to it.")
	}
}

func (m *model) nextBookmark() {
	if len(m.bookmarks) == 0 {
		m.say("No bookmark is set. Press m on a step.")
		return
	}
	_, at, set := m.findBookmark()
	if set {
		at++
	}
	at %= len(m.bookmarks)
	to := m.bookmarks[at]
	m.visit(to.session, step.Forward, func() {
		switch {
		case m.session.Ref != to.session:
			return
		case m.session.Has(to.step):
			m.stepper.enter(to.step)
		default:
			m.push(m.overview.screen)
		}
		m.say("Bookmark %d of %d.", at+1, len(m.bookmarks))
	})
}
