package trace

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// setting is the part of a session's input that is neither an object nor
// likely to differ from the previous session's.
type setting struct {
	Setup   cluster.Setup    `json:"setup"`
	CutOffs []cluster.CutOff `json:"cutOffs,omitempty"`
	Origin  cluster.Origin   `json:"origin"`
	// Limited is the reverse of the input's Unlimited, so that its absence means no limits.
	Limited bool `json:"limited,omitempty"`
}

func settingOf(s *Session) (string, error) {
	setup, origin := s.Input.Setup, s.Origin
	setup.Config, origin.TakenAt = cluster.TrimConfig(setup.Config), time.Time{}
	encoded, err := json.Marshal(setting{setup, s.Input.CutOffs, origin, !s.Input.Unlimited})
	return string(encoded), err
}

// An inputChange turns one session's input into the next one's. The first of
// a segment starts from nothing.
type inputChange struct {
	// setting is JSON, and empty if it stays.
	setting string
	cluster.Delta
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
		wire.List(c, &change.Put, newObjectDecoder().decode)
	} else {
		encoder := objectEncoder{specs: map[*cluster.PodSpec]string{}}
		wire.List(c, &change.Put, func(c *wire.Coder, o *cluster.Object) { encoder.encode(c, new(cluster.Shareable(*o))) })
	}
}
