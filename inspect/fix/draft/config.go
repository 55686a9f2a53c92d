package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// helmConfigMap is where the Helm chart keeps the configuration.
var helmConfigMap = cluster.Key{Kind: cluster.KindConfigMap, Namespace: "volcano-system", Name: cluster.UsualConfigMap}

// EditConfig changes the scheduler's configuration. what says it in words, for
// one that no command may overwrite: a file, one that was assumed or is under
// another key, or one that holds more than may be printed.
func (d *Draft) EditConfig(what string, change func(Config)) {
	setup := &d.in.Setup
	if d.once("config") {
		if file, refusal := scheduler.RefusedConfig(d.in); refusal != nil {
			setup.Config = file // What stands in for it must not overwrite it.
		}
		setup.Config = cluster.TrimConfig(setup.Config)
		d.configIsCut = !cluster.ConfigIsWhole(setup.Config)
	}
	edited, err := Rewrite(profile.ConfigText(*setup), change)
	if err != nil {
		return // Volcano's parser is the more lenient. The edit then has no effect, and fails its trial.
	}
	setup.Config = edited

	key := cmp.Or(setup.ConfigMap, helmConfigMap)
	e := d.open(key)
	if e == nil {
		e = d.add(&edit{key: key, after: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}})
	}
	e.after.(*corev1.ConfigMap).Data = map[string]string{cluster.ConfigKey: setup.Config}
	switch {
	case e.before == nil || setup.ConfigFile != "" || setup.ConfigMap != key:
		e.implied = true
		d.ByHand(fmt.Sprintf("In %s: %s.", cmp.Or(setup.ConfigFile, "the scheduler's configuration"), what))
	case d.configIsCut:
		e.implied = true
		d.ByHand(fmt.Sprintf("In %s: %s.", key, what))
	}
	d.config = e
}

// RestartToReload restarts a scheduler that would not see its configuration
// change, if that was edited.
func (d *Draft) RestartToReload(program cluster.Key) {
	switch {
	case d.config == nil || program.Name == "":
	case d.config.implied || program.Kind == cluster.KindPod:
		d.ByHand(fmt.Sprintf("Once it is changed, restart %s, which mounts its configuration by subPath.", program))
	default:
		d.steps = append(d.steps, func(s *script) { s.run(replacing, "rollout", flags("restart"), s.target(program)) })
	}
}

// Config is a scheduler's configuration file, open for editing.
type Config struct{ root *yaml.Node }

// Rewrite returns a configuration file with a change made, and the rest as it was written.
func Rewrite(file string, change func(Config)) (string, error) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(file), &document) != nil || len(document.Content) == 0 {
		return "", errors.New("the configuration is no YAML that can be edited")
	}
	change(Config{document.Content[0]})
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(&document)
	return out.String(), err
}

// SetActions replaces the actions.
func (c Config) SetActions(actions []string) {
	c.editActions(func([]string) []string { return actions })
}

// PlaceAction adds or moves an action to where Volcano's own examples have it: after
// allocate, which comes after enqueue.
func (c Config) PlaceAction(action string) {
	c.editActions(func(actions []string) []string {
		actions = slices.DeleteFunc(actions, func(name string) bool { return name == action })
		return slices.Insert(actions, cmp.Or(slices.Index(actions, "allocate")+1, slices.Index(actions, "enqueue")+1), action)
	})
}

// RenameAction corrects the name of an action.
func (c Config) RenameAction(from, to string) {
	c.editActions(func(actions []string) []string {
		if at := slices.Index(actions, from); at >= 0 {
			actions[at] = to
		}
		return actions
	})
}

func (c Config) editActions(change func([]string) []string) {
	node := entry(c.root, "actions")
	actions := change(strings.Fields(strings.ReplaceAll(node.Value, ",", " ")))
	node.Kind, node.Tag, node.Value = yaml.ScalarNode, "!!str", strings.Join(actions, ", ")
}

// Set gives a plugin's field, such as "arguments", "overcommit-factor", a plain value.
func (c Config) Set(plugin, value string, path ...string) {
	for _, tier := range entry(c.root, "tiers").Content {
		for _, node := range entry(tier, "plugins").Content {
			if entry(node, "name").Value == plugin {
				setPlain(node, value, path...)
			}
		}
	}
}

// SetActionArgument gives an action's argument a plain value.
func (c Config) SetActionArgument(action, argument, value string) {
	list := entry(c.root, "configurations")
	if list.Kind != yaml.SequenceNode {
		*list = yaml.Node{Kind: yaml.SequenceNode}
	}
	at := slices.IndexFunc(list.Content, func(node *yaml.Node) bool { return entry(node, "name").Value == action })
	if at < 0 {
		at, list.Content = len(list.Content), append(list.Content, &yaml.Node{})
		setPlain(list.Content[at], action, "name")
	}
	setPlain(list.Content[at], value, "arguments", argument)
}

func setPlain(node *yaml.Node, value string, path ...string) {
	for _, key := range path {
		node = entry(node, key)
	}
	node.Kind, node.Tag, node.Style, node.Value = yaml.ScalarNode, "", 0, value
}

// Add puts a plugin at the end of the last tier, unless it is in one.
func (c Config) Add(plugin string) {
	tiers := entry(c.root, "tiers")
	if len(tiers.Content) == 0 {
		*tiers = yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{{}}}
	}
	var plugins *yaml.Node
	for _, tier := range tiers.Content {
		plugins = entry(tier, "plugins")
		if slices.ContainsFunc(plugins.Content, func(node *yaml.Node) bool { return entry(node, "name").Value == plugin }) {
			return
		}
	}
	*plugins = yaml.Node{Kind: yaml.SequenceNode, Content: append(plugins.Content, &yaml.Node{})}
	setPlain(plugins.Content[len(plugins.Content)-1], plugin, "name")
}

// Remove takes a plugin out of every tier.
func (c Config) Remove(plugin string) {
	for _, tier := range entry(c.root, "tiers").Content {
		plugins := entry(tier, "plugins")
		plugins.Content = slices.DeleteFunc(plugins.Content, func(node *yaml.Node) bool { return entry(node, "name").Value == plugin })
	}
}

// entry returns the value of a mapping's key, which it adds if need be.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind == yaml.AliasNode {
		mapping = mapping.Alias
	}
	if mapping.Kind != yaml.MappingNode {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	value := &yaml.Node{Kind: yaml.ScalarNode}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}
