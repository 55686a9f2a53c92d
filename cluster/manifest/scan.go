// Package manifest finds the Kubernetes objects in a file as people save it.
// A list is read an item at a time, so memory follows the largest object
// rather than the file.
package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The limits of what is read, each far above real use.
const (
	// maxPiece bounds an object, or a list that cannot be read item by item.
	maxPiece = 64 << 20
	// maxNesting is also the limit of the YAML and JSON libraries.
	maxNesting = 10_000
	// maxLists bounds lists within lists, and merge keys within merge keys.
	maxLists = 32
	// Aliases may expand a document to maxExpansion times its size.
	maxExpansion = 100
	// A gzip file may inflate to maxInflated, and past maxPiece only to
	// maxInflation times its size.
	maxInflated  = 8 << 30
	maxInflation = 500
)

const notAnObject = "skipped text that is not a Kubernetes object"

// batchSize is how much text may be decoded before any of it is delivered.
const batchSize = 2 << 20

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

// Handler receives a file's content.
type Handler[T any] struct {
	// Convert decodes an object. It is called from several goroutines.
	Convert func(*Document) (T, error)
	// Object receives what Convert returned, in the order of the file.
	Object func(T)
	// List receives a list without its items: after them, and also before
	// them if its type comes first.
	List func(*Document) error
	// Skipped receives text that holds no object.
	Skipped func(*Error)
}

// Scan reads r to its end, or to the first problem.
func Scan[T any](r io.Reader, handler Handler[T]) error {
	plain, err := plainText(r)
	if err != nil {
		return err
	}
	s := &scanner[T]{handler: handler, todo: make(chan *task[T], 1024)}
	defer close(s.todo)
	for range runtime.GOMAXPROCS(0) {
		go s.work()
	}
	err = (&splitter{in: bufio.NewReaderSize(plain, 64<<10), line: 1, to: s}).split()
	// What is still in the batch comes earlier in the file than err.
	return cmp.Or(s.flush(), err)
}

// A piece is text that parses on its own: a document or an item of a list.
type piece struct {
	text   []byte
	line   int
	isJSON bool
	isItem bool
	// itemType is the type of an item that states none, if its list has told.
	itemType metav1.TypeMeta
}

// receiver takes the pieces that a splitter cuts.
type receiver interface {
	add(piece) error
	// openList and closeList enclose a list's items. The first gets the text
	// before them, the second all of the text around them.
	openList(head piece) error
	closeList(around ...piece) error
	skip(*Error)
}

type scanner[T any] struct {
	handler Handler[T]
	// The batch is decoded on every processor while the text is still being cut.
	batch    []*task[T]
	size     int
	todo     chan *task[T]
	decoding sync.WaitGroup

	// The open list's type of item, its items that wait for that type, and
	// those that share anchors.
	itemType metav1.TypeMeta
	untyped  []piece
	anchored []piece
}

type task[T any] struct {
	piece
	outcome[T]
}

func (s *scanner[T]) work() {
	for t := range s.todo {
		t.outcome = s.decode(t.piece)
		s.decoding.Done()
	}
}

func (s *scanner[T]) skip(why *Error) { s.handler.Skipped(why) }

func (s *scanner[T]) add(p piece) error {
	if p.isItem {
		p.itemType = s.itemType
	}
	t := &task[T]{piece: p}
	s.batch, s.size = append(s.batch, t), s.size+len(p.text)
	s.decoding.Add(1)
	s.todo <- t
	if s.size < batchSize {
		return nil
	}
	return s.flush()
}

func (s *scanner[T]) openList(head piece) error {
	s.itemType = metav1.TypeMeta{}
	// A head that does not parse is reported when the list closes.
	if documents, _ := parse(head); len(documents) == 1 && documents[0].Type.Kind != "" {
		s.itemType = documents[0].itemType()
		return cmp.Or(s.flush(), s.handler.List(documents[0]))
	}
	return nil
}

func (s *scanner[T]) closeList(around ...piece) error {
	if err := s.flush(); err != nil {
		return err
	}
	list, err := stitch(append(around, s.anchored...))
	if err != nil {
		return err
	}
	rest := s.decode(list)
	if err := s.deliver(rest); err != nil {
		return err
	}
	untyped := s.untyped
	s.untyped, s.anchored = nil, nil
	if len(rest.lists) > 0 {
		s.itemType = rest.lists[0].itemType()
	}
	for _, item := range untyped {
		item.isItem, item.itemType = false, s.itemType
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
			return piece{}, errorAt(whole.line, "the items that share anchors take more than %d MiB; save the list without anchors", maxPiece>>20)
		}
	}
	return whole, nil
}

// flush waits for the batch and delivers it in order.
func (s *scanner[T]) flush() error {
	batch := s.batch
	s.batch, s.size = nil, 0
	s.decoding.Wait()
	for _, t := range batch {
		switch {
		case errors.Is(t.err, errAnchored):
			s.anchored = append(s.anchored, t.piece)
		case errors.Is(t.err, errUntyped) && t.isItem:
			s.untyped = append(s.untyped, t.piece)
		default:
			if err := s.deliver(t.outcome); err != nil {
				return err
			}
		}
	}
	return nil
}

// outcome is what one piece held.
type outcome[T any] struct {
	objects []T
	lists   []*Document
	skipped []*Error
	err     error
}

func (s *scanner[T]) deliver(o outcome[T]) error {
	for _, list := range o.lists {
		if err := s.handler.List(list); err != nil {
			return err
		}
	}
	for _, why := range o.skipped {
		s.handler.Skipped(why)
	}
	for _, object := range o.objects {
		s.handler.Object(object)
	}
	return o.err
}

func (s *scanner[T]) decode(p piece) outcome[T] {
	var o outcome[T]
	documents, err := parse(p)
	if err != nil && !p.isItem && !p.isJSON && !mentionsObject(p.text) {
		return outcome[T]{skipped: []*Error{errorAt(p.line, notAnObject)}}
	}
	o.err = err
	for _, d := range documents {
		if o.err = s.visit(&o, d, p.itemType, 0); o.err != nil {
			break
		}
	}
	return o
}

func (s *scanner[T]) visit(o *outcome[T], d *Document, itemType metav1.TypeMeta, depth int) error {
	if depth > maxLists {
		return errorAt(d.Line, "lists are nested more than %d deep", maxLists)
	}
	items, isList, err := d.items()
	if err != nil {
		return err
	}
	if !isList {
		return s.visitObject(o, d, itemType)
	}
	if d.Type.APIVersion != "" && d.Type.Kind == "" {
		return errorAt(d.Line, `the list that starts here has no "kind: List" at its end: is the file cut short?`)
	}
	if d.Type.Kind != "" {
		o.lists, itemType = append(o.lists, d), d.itemType()
	}
	for _, item := range items {
		if err := s.visit(o, item, itemType, depth+1); err != nil {
			return err
		}
	}
	return nil
}

var errUntyped = errors.New("an object needs both apiVersion and kind")

func (s *scanner[T]) visitObject(o *outcome[T], d *Document, itemType metav1.TypeMeta) error {
	if d.Type.Kind == "" || d.Type.Kind == itemType.Kind {
		d.Type = metav1.TypeMeta{APIVersion: cmp.Or(d.Type.APIVersion, itemType.APIVersion), Kind: itemType.Kind}
	}
	switch {
	case d.Type.APIVersion != "" && d.Type.Kind != "":
		object, err := s.handler.Convert(d)
		if err == nil {
			o.objects = append(o.objects, object)
		}
		return err
	case d.Has("metadata") || d.Has("spec") || d.Has("status"):
		return errorAt(d.Line, "%s%w%s", d.label(), errUntyped, d.misspeltType())
	case d.Has("actions") && d.Has("tiers"):
		o.skipped = append(o.skipped, errorAt(d.Line, "skipped a scheduler configuration; name its file with --scheduler-conf"))
	case !d.isNull():
		o.skipped = append(o.skipped, errorAt(d.Line, notAnObject))
	}
	return nil
}

// itemType returns the type that a list such as a PodList gives its items.
func (d *Document) itemType() metav1.TypeMeta {
	if kind, found := strings.CutSuffix(d.Type.Kind, "List"); found && kind != "" {
		return metav1.TypeMeta{APIVersion: d.Type.APIVersion, Kind: kind}
	}
	return metav1.TypeMeta{}
}
