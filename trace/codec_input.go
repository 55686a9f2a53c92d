package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// setting is the part of a session's input that is neither an object nor
// likely to differ from the previous session's.
type setting struct {
	Setup    cluster.Setup        `json:"setup"`
	CutOffs  []cluster.CutOff     `json:"cutOffs,omitempty"`
	Follow   []cluster.Move       `json:"follow,omitempty"`
	Origin   cluster.StoredOrigin `json:"origin"`
	Recorder string               `json:"recorder"`
	// Limited1 is format 1's reverse of Unlimited.
	Limited1 bool `json:"limited,omitempty"`
}

func settingOf(s *Session) (string, error) {
	stored := setting{
		Setup: s.Input.Setup.Stored(), CutOffs: s.Input.CutOffs, Follow: s.Input.Follow,
		Origin: s.Origin.Stored(), Recorder: cmp.Or(s.Recorder, recorder),
	}
	stored.Origin.TakenAt = time.Time{}
	encoded, err := json.Marshal(stored)
	return string(encoded), err
}

// restore is the reverse of settingOf.
func (stored setting) restore(s *Session) {
	s.Input.Setup, s.Input.CutOffs, s.Origin = stored.Setup.Opened(), stored.CutOffs, stored.Origin.Opened()
	s.Input.Follow = stored.Follow
	if stored.Recorder != recorder {
		s.Recorder = stored.Recorder
	}
}

// An inputChange turns one session's input into the next one's. The first of
// a segment starts from nothing.
type inputChange struct {
	// setting is JSON, and empty if it stays.
	setting string
	cluster.Delta
	// skipped names what decoding passed over.
	skipped []string
}

func (change *inputChange) empty() bool { return change.setting == "" && change.Empty() }

// changes is [cluster.Cluster.Diff] without the objects that were only copied.
func changes(before, after *cluster.Cluster) cluster.Delta {
	delta := before.Diff(after)
	if before != nil {
		delta.Put = slices.DeleteFunc(delta.Put, func(o cluster.Object) bool {
			return reflect.DeepEqual(o, before.Get(cluster.KeyOf(o)))
		})
	}
	return delta
}

func inputMessage(change *inputChange) ([]byte, error) {
	var c wire.Coder
	codeInput(&c, change)
	if err := c.Finish(); err != nil {
		return nil, fmt.Errorf("encode the input: %w", err)
	}
	return c.Message(), nil
}

func decodeInput(message []byte) (*inputChange, error) {
	change, c := new(inputChange), wire.NewDecoder(message)
	codeInput(c, change)
	if c.Skipped() {
		change.skipped = append(change.skipped, "fields of the input")
	}
	return change, c.Finish()
}

func codeInput(c *wire.Coder, change *inputChange) {
	wire.Text(c, &change.setting)
	wire.List(c, &change.Remove, func(c *wire.Coder, key *cluster.Key) {
		wire.Word(c, &key.Kind)
		wire.Word(c, &key.Namespace)
		wire.Text(c, &key.Name)
	})
	if c.Decoding() {
		decoder := newObjectDecoder()
		wire.List(c, &change.Put, decoder.decode)
		change.Put = slices.DeleteFunc(change.Put, func(o cluster.Object) bool { return o == nil })
		change.skipped = slices.Collect(maps.Keys(decoder.skipped))
	} else {
		encoder := objectEncoder{specs: map[*cluster.PodSpec]string{}}
		wire.List(c, &change.Put, func(c *wire.Coder, o *cluster.Object) { encoder.encode(c, new(cluster.Shareable(*o))) })
	}
}
