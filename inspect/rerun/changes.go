package rerun

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// A Verb is a kind of change. It is a flag of whatif, and a word of [Scenario.Parse].
type Verb struct {
	Name string
	// Usage is the flag's help. A verb without any is only a word, since the flag of that name is for both sides.
	Usage string
	// Add enters a change in a scenario.
	Add func(s *Scenario, value string) error
}

// Verbs lists the kinds of change.
var Verbs = []Verb{
	{"apply", "Add or replace the objects at this `path` (repeatable)", one(func(s *Scenario) *[]string { return &s.Manifests })},
	{"patch", "Merge a patch into an object: `KIND/NAME=PATCH` (repeatable)", one(func(s *Scenario) *[]string { return &s.Patch })},
	{"delete", "Delete the object `KIND/NAME` and what it owns (repeatable)", many(func(s *Scenario) *[]string { return &s.Delete })},
	{"add-nodes", "Add nodes like an existing one: `NODE[=COUNT]` (repeatable)", many(func(s *Scenario) *[]string { return &s.AddNodes })},
	{"cordon", "Let this `node` take no more pods (repeatable)", many(func(s *Scenario) *[]string { return &s.Cordon })},
	{"drain", "Cordon this `node` and evict its pods (repeatable)", many(func(s *Scenario) *[]string { return &s.Drain })},
	{"uncordon", "Let this `node` take pods again (repeatable)", many(func(s *Scenario) *[]string { return &s.Uncordon })},
	{"config", "Swap the scheduler's configuration for this `file`, or change a setting such as binpack.weight=9", (*Scenario).addConfig},
	{"behavior", "", (*Scenario).setBehavior},
	{"seed", "", (*Scenario).setSeed},
}

func one(field func(*Scenario) *[]string) func(*Scenario, string) error {
	return func(s *Scenario, value string) error {
		*field(s) = append(*field(s), value)
		return nil
	}
}

// many is one for a value that may list several, with commas between them.
func many(field func(*Scenario) *[]string) func(*Scenario, string) error {
	return func(s *Scenario, value string) error {
		*field(s) = append(*field(s), strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
		return nil
	}
}

func (s *Scenario) addConfig(value string) error {
	if _, err := os.Stat(value); err != nil && strings.Contains(value, "=") {
		s.Settings = append(s.Settings, value)
	} else {
		s.ConfigFile = value
	}
	return nil
}

func (s *Scenario) setBehavior(value string) error {
	s.Behavior = cluster.Behavior(value)
	_, err := profile.Of(cluster.Setup{Behavior: s.Behavior})
	return err
}

func (s *Scenario) setSeed(value string) error {
	seed, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return fmt.Errorf("a seed is a whole number from 0 up, not %q", value)
	}
	s.Seed = &seed
	return nil
}

// Parse adds changes that are given in words: a verb and its value, as in "drain gpu-1" or "--drain=gpu-1"; an
// object and its fields, as in "queue/lab weight=3"; or a setting of the configuration, as in "binpack.weight=9".
func (s *Scenario) Parse(words []string) error {
	for len(words) > 0 {
		word, rest := words[0], words[1:]
		if flag, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(flag, "--") {
			word, rest = flag, append([]string{value}, rest...)
		}
		verb, isVerb := lists.Find(Verbs, func(v Verb) bool { return v.Name == strings.TrimPrefix(word, "--") })
		switch {
		case isVerb && (len(rest) == 0 || rest[0] == ""):
			return fmt.Errorf("%s needs a value", word)
		case isVerb:
			if err := verb.Add(s, rest[0]); err != nil {
				return err
			}
			rest = rest[1:]
		case strings.Contains(word, "="):
			s.Settings = append(s.Settings, word)
		case strings.Contains(word, "/"):
			fields := 0
			for fields < len(rest) && strings.Contains(rest[fields], "=") && !strings.HasPrefix(rest[fields], "--") {
				fields++
			}
			if fields == 0 {
				return fmt.Errorf("say what to set on %s, as in queue/lab weight=3; a file goes after apply", word)
			}
			s.Set, rest = append(s.Set, Assignment{word, rest[:fields]}), rest[fields:]
		default:
			names := lists.Map(Verbs, func(v Verb) string { return v.Name })
			return fmt.Errorf("%q is no change; give KIND/NAME FIELD=VALUE, or %s with a value", word, text.Either(names))
		}
		words = rest
	}
	return nil
}

// IsEmpty reports whether s asks for no change.
func (s *Scenario) IsEmpty() bool {
	return len(slices.Concat(s.Manifests, s.Patch, s.Delete, s.AddNodes, s.Cordon, s.Drain, s.Uncordon, s.Settings))+len(s.Apply)+len(s.Set) == 0 &&
		s.Config == "" && s.ConfigFile == "" && s.Behavior == "" && s.Seed == nil
}

// Read reads the files that s names, and returns the warnings about them.
func (s *Scenario) Read(reader cluster.Reader) (warnings cluster.Warnings, err error) {
	if len(s.Manifests) > 0 {
		in, origin, err := reader.Read(s.Manifests...)
		if err != nil {
			return warnings, fmt.Errorf("--apply: %w", err)
		}
		s.Apply = slices.DeleteFunc(slices.Collect(in.Cluster.All()), cluster.Implied)
		// These files are not meant to be a whole cluster.
		warnings = origin.WarningsExcept(cluster.WarnMissingKinds, cluster.WarnNoController)
		if len(s.Apply) == 0 {
			return warnings, errors.New(strings.Join(append([]string{"--apply: " + origin.Name + " holds nothing that scheduling reads"},
				warnings.WarningTexts...), "\n"))
		}
	}
	if s.ConfigFile != "" && s.Config == "" {
		if s.Config, err = ReadConfig(s.ConfigFile); err != nil {
			return warnings, fmt.Errorf("--config: %w", err)
		}
	}
	return warnings, nil
}

// ReadConfig returns the scheduler configuration in a file, if Volcano would accept it.
func ReadConfig(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	config := string(content)
	if strings.TrimSpace(config) == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	// People keep the file inside its ConfigMap, so take it from there too.
	if in, _, err := cluster.Parse(path, content); err == nil && in.Setup.Config != "" {
		config = in.Setup.Config
	}
	if _, err := scheduler.ParseConfig(cluster.Setup{Config: config}); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}
