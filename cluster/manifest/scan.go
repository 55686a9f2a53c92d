// Package manifest finds the Kubernetes objects in a file as kubectl reads it.
// A list is read an item at a time, so memory follows the largest object
// rather than the file.
package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The limits of what is read, each far above real use.
const (
	// maxPiece bounds an object, or a list that cannot be read item by item.
	maxPiece = 64 << 20
	// maxLists bounds lists within lists, and merge keys within merge keys.
	maxLists = 32
	// Aliases may expand a document to maxExpansion times its size.
	maxExpansion = 100
	// A gzip file may inflate to maxInflated, and past maxPiece only to
	// maxInflation times its size.
	maxInflated  = 8 << 30
	maxInflation = 500
)

// A batch is delivered once it has so much text, or so many pieces.
const (
	batchSize   = 256 << 10
	batchPieces = 256
)

// Error is a problem at a line of the file, counted from 1.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func errorAt(line int, format string, args ...any) *Error {
	return &Error{line, fmt.Errorf(format, args...)}
}

// Handler receives a file's content, in its order.
type Handler struct {
	// Object decodes an object. It is called from several goroutines, and what it
	// returns is called in turn.
	Object func(*Document) (deliver func(), err error)
	// List receives a list without its items: after them, and also before
	// them if its type comes first.
	List func(*Document) error
	// Skipped receives a document that holds no object, or an error that kubectl printed.
	Skipped func(*Error)
}

// Scan reads r to its end, or to the first problem.
func Scan(r io.Reader, handler Handler) error {
	plain, err := plainText(r)
	if err != nil {
		return err
	}
	s := &scanner{in: window{source: plain, line: 1}, handler: handler, batch: newBatch(), sent: newBatch(), todo: make(chan *task, 2*batchPieces)}
	defer close(s.todo)
	for range runtime.GOMAXPROCS(0) {
		go s.work()
	}
	err = s.split()
	// What is still in the batch comes earlier in the file than err.
	return cmp.Or(s.flush(), err)
}

// A piece is text that parses on its own: a document or an item of a list.
type piece struct {
	text           []byte
	line           int
	isJSON, isItem bool
	// members are those of a JSON object.
	members []member
	// notJSON is why a list that began as JSON goes on as YAML, and the error if that fails too.
	notJSON error
	// itemType is the type of an item that states none, if its list has told.
	itemType metav1.TypeMeta
}

type scanner struct {
	in       window
	document yamlDocument
	handler  Handler

	// One batch is decoded on every processor while the one before is delivered, and the next is cut.
	batch, sent *batch
	todo        chan *task

	// The open list's type of item, its items that wait for that type, and
	// those that share anchors.
	itemType metav1.TypeMeta
	untyped  []piece
	anchored []piece
}

type batch struct {
	tasks    []task
	size     int
	decoding sync.WaitGroup
}

// The tasks never move, as workers point to them.
func newBatch() *batch { return &batch{tasks: make([]task, 0, batchPieces)} }

func (b *batch) empty() {
	b.decoding.Wait()
	b.tasks, b.size = b.tasks[:0], 0
}

// A task is a piece and, once decoded, what it held.
type task struct {
	piece
	of         *batch
	lists      []*Document
	deliveries []func()
	err        error
}

func (s *scanner) work() {
	for t := range s.todo {
		s.decode(t)
		t.of.decoding.Done()
	}
}

func (s *scanner) add(p piece) error {
	if p.isItem {
		p.itemType = s.itemType
	}
	b := s.batch
	b.tasks, b.size = append(b.tasks, task{piece: p, of: b}), b.size+len(p.text)
	b.decoding.Add(1)
	s.todo <- &b.tasks[len(b.tasks)-1]
	if b.size < batchSize && len(b.tasks) < cap(b.tasks) {
		return nil
	}
	return s.advance()
}

// openList takes the text before a list's items.
func (s *scanner) openList(head piece) error {
	s.itemType = metav1.TypeMeta{}
	// A head that does not parse is reported when the list closes.
	if documents, _ := parse(head); len(documents) == 1 && documents[0].Type.Kind != "" {
		s.itemType = documents[0].itemType()
		return cmp.Or(s.flush(), s.handler.List(documents[0]))
	}
	return nil
}

// closeList takes all of the text around a list's items.
func (s *scanner) closeList(around ...piece) error {
	if err := s.flush(); err != nil {
		return err
	}
	list, err := stitch(append(around, s.anchored...))
	if err != nil {
		return err
	}
	rest, untyped := &task{piece: list}, s.untyped
	s.untyped, s.anchored = nil, nil
	s.decode(rest)
	// Without a list, the items were a field of some other object.
	if err := s.deliver(rest); err != nil || len(rest.lists) == 0 {
		return err
	}
	for _, item := range untyped {
		item.isItem, item.itemType = false, rest.lists[0].itemType()
		if err := s.add(item); err != nil {
			return err
		}
	}
	return nil
}

// stitch joins parts of one document, each staying on its own line.
func stitch(parts []piece) (piece, error) {
	slices.SortStableFunc(parts, func(a, b piece) int { return a.line - b.line })
	whole := parts[0]
	line := whole.line + bytes.Count(whole.text, newline)
	for _, part := range parts[1:] {
		whole.text = append(append(whole.text, bytes.Repeat(newline, max(part.line-line, 0))...), part.text...)
		line = part.line + bytes.Count(part.text, newline)
		if len(whole.text) > maxPiece {
			return piece{}, cmp.Or[error](whole.notJSON,
				errorAt(whole.line, "the items that share anchors take more than %d MiB; save the list without anchors", maxPiece>>20))
		}
	}
	return whole, nil
}

// flush delivers all that was added.
func (s *scanner) flush() error { return cmp.Or(s.advance(), s.advance()) }

// advance begins a batch, and delivers the one before the last in order.
func (s *scanner) advance() error {
	due := s.sent
	s.batch, s.sent = due, s.batch
	defer due.empty()
	due.decoding.Wait()
	for i := range due.tasks {
		t := &due.tasks[i]
		switch {
		case errors.Is(t.err, errAnchored):
			s.anchored = append(s.anchored, t.piece)
		case errors.Is(t.err, errUntyped) && t.isItem:
			s.untyped = append(s.untyped, t.piece)
		default:
			if err := s.deliver(t); err != nil {
				// What comes later in the file is neither delivered nor blamed.
				s.sent.empty()
				return err
			}
		}
	}
	return nil
}

func (s *scanner) deliver(t *task) error {
	for _, list := range t.lists {
		if err := s.handler.List(list); err != nil {
			return err
		}
	}
	for _, deliver := range t.deliveries {
		deliver()
	}
	return t.err
}

func (s *scanner) decode(t *task) {
	var documents []*Document
	documents, t.err = parse(t.piece)
	for i := 0; i < len(documents) && t.err == nil; i++ {
		t.err = s.visit(t, documents[i], t.itemType, 0)
	}
}

func (s *scanner) visit(t *task, d *Document, itemType metav1.TypeMeta, depth int) error {
	if depth > maxLists {
		return errorAt(d.Line, "lists are nested more than %d deep", maxLists)
	}
	items, isList, err := d.items()
	switch {
	case err != nil:
		return err
	case !isList:
		return s.visitObject(t, d, itemType)
	case d.Type.APIVersion != "" && d.Type.Kind == "":
		return errorAt(d.Line, `the list that starts here has no "kind: List" at its end: is the file cut short?`)
	case d.Type.Kind != "":
		itemType = d.itemType()
	}
	t.lists = append(t.lists, d)
	for _, item := range items {
		if err := s.visit(t, item, itemType, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var errUntyped = errors.New("an object needs both apiVersion and kind")

func (s *scanner) visitObject(t *task, d *Document, itemType metav1.TypeMeta) error {
	if d.Type.Kind == "" || d.Type.Kind == itemType.Kind {
		d.Type = metav1.TypeMeta{APIVersion: cmp.Or(d.Type.APIVersion, itemType.APIVersion), Kind: itemType.Kind}
	}
	// A folder of manifests often holds other YAML too.
	why := "skipped text that is not a Kubernetes object"
	switch {
	case d.Type.APIVersion != "" && d.Type.Kind != "":
		deliver, err := s.handler.Object(d)
		if err == nil {
			t.deliveries = append(t.deliveries, deliver)
		}
		return err
	case d.isNull():
		return nil
	case t.isItem || d.Has("metadata") || d.Has("spec") || d.Has("status"):
		return errorAt(d.Line, "%s%w%s", d.label(), errUntyped, d.misspeltType())
	case d.tree().Kind == yaml.ScalarNode:
		return errorAt(d.Line, pasted)
	case d.Has("actions") && d.Has("tiers"):
		why = "skipped a scheduler configuration; name its file with --scheduler-conf"
	}
	t.deliveries = append(t.deliveries, func() { s.handler.Skipped(errorAt(d.Line, "%s", why)) })
	return nil
}

// itemType returns the type that a list such as a PodList gives its items.
func (d *Document) itemType() metav1.TypeMeta {
	if kind, found := strings.CutSuffix(d.Type.Kind, "List"); found && kind != "" {
		return metav1.TypeMeta{APIVersion: d.Type.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}
