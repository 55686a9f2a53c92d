package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// withSetting returns the configuration of a setup with one setting changed: "actions=LIST", "PLUGIN=on" or off,
// "ARGUMENT=VALUE", or "NAME.KEY=VALUE" for a flag or an argument of a plugin or an action.
func withSetting(setup cluster.Setup, setting string) (string, error) {
	was, err := scheduler.ParseConfig(setup)
	if err != nil {
		return "", err
	}
	key, value, _ := strings.Cut(setting, "=")
	if value == "" {
		return "", errors.New("give it a value")
	}
	edit, err := editFor(was, key, value)
	if err != nil {
		return "", err
	}
	before := profile.ConfigText(setup)
	if setup.Config, err = draft.Rewrite(before, edit); err != nil {
		return "", err
	}
	is, err := scheduler.ParseConfig(setup)
	if err != nil {
		return "", err
	}
	// Volcano would pass over it in silence, and the answer would be that it changes nothing.
	if w, ignored := lists.Find(is.Warnings, func(w trace.Warning) bool {
		return w.Code == trace.CodeConfiguration && !slices.Contains(was.Warnings, w) && strings.HasSuffix(key, w.Subject)
	}); ignored {
		return "", errors.New(w.Message)
	}
	if maps.Equal(settingsOf(before), settingsOf(setup.Config)) {
		return "", errors.New("that is so already")
	}
	return setup.Config, nil
}

func editFor(c *config.Config, key, value string) (func(draft.Config), error) {
	features := scheduler.Features()
	name, field, _ := strings.Cut(key, ".")
	taker, taken := lists.Find(features, func(f config.Feature) bool { return f.Kind == config.PluginKind && takes(f, key) })
	if !taken {
		taker = *cmp.Or(features.Lookup(config.PluginKind, name), features.Lookup(config.ActionKind, name), &config.Feature{})
	}
	switch {
	case key == "actions":
		return func(c draft.Config) { c.SetActions(strings.Fields(strings.ReplaceAll(value, ",", " "))) }, nil
	case taker.Name == "":
		known := []string{"actions"}
		for _, f := range features {
			known = slices.AppendSeq(append(known, f.Name), maps.Keys(f.Arguments))
		}
		slices.Sort(known)
		return nil, fmt.Errorf("a field of an object goes after its KIND/NAME, and no plugin or action has such a setting%s", text.DidYouMean(key, known))
	case taker.Kind == config.ActionKind && field == "":
		return nil, errors.New("an action is turned on or off with actions=LIST")
	case taker.Kind == config.ActionKind:
		return func(c draft.Config) { c.SetActionArgument(name, field, value) }, nil
	case key == taker.Name && value == "off":
		return func(c draft.Config) { c.Remove(name) }, nil
	case key == taker.Name && value == "on":
		return func(c draft.Config) { c.Add(name) }, nil
	case key == taker.Name:
		return nil, errors.New("a plugin is on or off")
	case c.Plugin(taker.Name) == nil:
		return nil, fmt.Errorf("the plugin %s is not configured; put %[1]s=on before it", taker.Name)
	case taken:
		field = key
	}
	path := []string{"arguments", field}
	if section, inner, _ := strings.Cut(field, "."); taker.Arguments[section] == config.Mapping && inner != "" {
		path = []string{"arguments", section, inner}
	} else if !takes(taker, field) && strings.HasPrefix(strings.ToLower(field), "enable") {
		path = path[1:]
	}
	return func(c draft.Config) { c.Set(taker.Name, value, path...) }, nil
}

func takes(f config.Feature, argument string) bool {
	for known := range f.Arguments {
		if known == argument || strings.HasSuffix(known, ".") && strings.HasPrefix(argument, known) {
			return true
		}
	}
	return false
}

const pluginOrder = "tiers"

// settingsOf returns a configuration's values under the names that [withSetting] takes.
func settingsOf(file string) map[string]string {
	var parsed struct {
		Actions        string
		Tiers          []struct{ Plugins []map[string]any }
		Configurations []map[string]any
	}
	_ = yaml.Unmarshal([]byte(file), &parsed) // What cannot be read shows as missing.
	settings := map[string]string{"actions": strings.Join(strings.Fields(strings.ReplaceAll(parsed.Actions, ",", " ")), ", ")}
	add := func(entry map[string]any) string {
		name := fmt.Sprint(entry["name"])
		delete(entry, "name")
		for path, value := range leavesOf(entry) {
			settings[name+"."+strings.TrimPrefix(strings.TrimPrefix(path, "arguments."), name+".")] = value
		}
		return name
	}
	var tiers []string
	for _, tier := range parsed.Tiers {
		names := lists.Map(tier.Plugins, add)
		for _, name := range names {
			settings[name] = "on"
		}
		tiers = append(tiers, strings.Join(names, " "))
	}
	for _, entry := range parsed.Configurations {
		add(entry)
	}
	settings[pluginOrder] = strings.Join(tiers, " | ")
	return settings
}

// settingChanges words how two configurations differ, such as "binpack.weight 2 → 9".
func settingChanges(before, after string) (clauses []string) {
	if before == after {
		return nil
	}
	was, is := settingsOf(before), settingsOf(after)
	switched := map[string]bool{}
	for _, key := range differingKeys(was, is) {
		plugin, _, isSetting := strings.Cut(key, ".")
		switch {
		case key == pluginOrder, switched[plugin]:
		case key == "actions":
			clauses = append(clauses, actionChanges(was[key], is[key]))
		case isSetting:
			clauses = append(clauses, arrow(key, was[key], is[key]))
		default:
			switched[key], clauses = true, append(clauses, "plugin "+key+" "+cmp.Or(is[key], "off"))
		}
	}
	if len(switched) == 0 && was[pluginOrder] != is[pluginOrder] {
		clauses = append(clauses, "plugins reordered")
	}
	if len(clauses) == 0 {
		return []string{"configuration edited"}
	}
	return clauses
}

func actionChanges(before, after string) string {
	was, is := strings.Split(before, ", "), strings.Split(after, ", ")
	var changes []string
	for _, action := range slices.Concat(is, was) {
		if !slices.Contains(was, action) {
			changes = append(changes, action+" on")
		} else if !slices.Contains(is, action) {
			changes = append(changes, action+" off")
		}
	}
	if len(changes) == 0 {
		return "actions → " + after
	}
	return text.Agree(len(changes), "action ", "actions ") + strings.Join(changes, ", ")
}

// arrow words a value that changes. One that was unset has only its new side.
func arrow(name, before, after string) string {
	const longest = 60
	return strings.TrimSpace(name+" "+text.Clip(before, longest)) + " → " + text.Clip(cmp.Or(after, "unset"), longest)
}
