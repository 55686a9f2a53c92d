package cluster

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// csiStorage is the one unmodelled setting that bears only on pods with volume claims.
const csiStorage = "--csi-storage"

// MultiSchedulerVariable is "true" in the environment of vc-schedulers that share the pods.
const MultiSchedulerVariable = "MULTI_SCHEDULER_ENABLE"

// SchedulerFlags are those of vc-scheduler that bear on decisions and have no
// place in a [Setup], because vcdebug follows only their defaults.
type SchedulerFlags struct {
	// FeatureGates holds NAME=BOOL pairs.
	FeatureGates             []string
	pluginsDir, shardingMode string
	csiStorage               bool
}

// AddTo registers every flag that bears on decisions, with vc-scheduler's
// defaults. Help shows those that fill in setup.
func (f *SchedulerFlags) AddTo(flags *pflag.FlagSet, setup *Setup) {
	// Like every Kubernetes component, vc-scheduler reads log_dir and log-dir alike.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	flags.StringArrayVar(&setup.SchedulerNames, "scheduler-name", []string{"volcano"}, "schedule the pods that give this `name`; repeatable")
	flags.StringVar(&setup.DefaultQueue, "default-queue", DefaultQueue, "queue of a PodGroup that names none")
	flags.StringSliceVar(&setup.NodeSelector, "node-selector", nil, "use only nodes with one of these `key:value` labels")
	flags.BoolFunc("priority-class", "take jobs' priorities from PriorityClasses (default true)", func(value string) error {
		on, err := strconv.ParseBool(value)
		setup.NoPriorityClasses = err == nil && !on
		return err
	})
	flags.StringSliceVar(&setup.IgnoredProvisioners, "ignored-provisioners", nil, "CSI drivers whose volumes are not counted")

	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVar(&f.pluginsDir, "plugins-dir", "", "")
	hidden.StringVar(&f.shardingMode, "scheduler-sharding-mode", "none", "")
	hidden.BoolVar(&f.csiStorage, "csi-storage", false, "")
	hidden.StringSliceVar(&f.FeatureGates, "feature-gates", nil, "")
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}

// modelledGates holds the gates that bear on decisions, as they are taken to be.
var modelledGates = map[string]bool{
	"SchedulingGatesQueueAdmission": false,
	"SidecarContainers":             true,
	"InPlacePodVerticalScaling":     true,
	"PodLevelResources":             true,
	"PodDisruptionBudgetsSupport":   true,
	"PriorityClass":                 true,
	"AllBeta":                       true,
}

// Unmodelled names the settings under which Volcano would decide otherwise than
// vcdebug does. multiScheduler is the value of [MultiSchedulerVariable].
func (f *SchedulerFlags) Unmodelled(multiScheduler bool) []string {
	var names []string
	if f.pluginsDir != "" {
		names = append(names, "--plugins-dir")
	}
	if f.shardingMode != "" && f.shardingMode != "none" {
		names = append(names, "--scheduler-sharding-mode="+f.shardingMode)
	}
	if f.csiStorage {
		names = append(names, csiStorage)
	}
	if multiScheduler {
		names = append(names, MultiSchedulerVariable)
	}
	gates := map[string]string{}
	for _, pair := range f.FeatureGates {
		gate, value, _ := strings.Cut(pair, "=")
		gates[strings.TrimSpace(gate)] = strings.TrimSpace(value)
	}
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		modelled, matters := modelledGates[gate]
		// Volcano has alpha gates that are on and one that is off, so AllAlpha changes some either way.
		if on, err := strconv.ParseBool(gates[gate]); err == nil && (matters && on != modelled || gate == "AllAlpha") {
			names = append(names, fmt.Sprintf("the feature gate %s=%t", gate, on))
		}
	}
	return names
}

// SplitNodeSelector sets apart the items of --node-selector that Volcano drops:
// those without a value after a colon (cache/cache.go, updateNodeSelectors).
func SplitNodeSelector(items []string) (kept, dropped []string) {
	for _, item := range items {
		if _, value, _ := strings.Cut(item, ":"); value != "" {
			kept = append(kept, item)
		} else {
			dropped = append(dropped, item)
		}
	}
	return kept, dropped
}

// CommandLine is what is read of a running scheduler's arguments. The others
// may hold secrets.
type CommandLine struct {
	// ConfigFile is the path of the configuration, or "" if the built-in one applies.
	ConfigFile   string
	TraceAddress string
	// RenewDeadline is how long a leader may fail to renew its lease, or 0 if none is elected.
	RenewDeadline time.Duration

	setup  Setup
	flags  SchedulerFlags
	shadow bool
	// variables names the deciding flags whose value comes from the environment.
	variables []string
}

// ParseCommandLine passes over the flags that it does not know, the values
// that the scheduler would refuse, and the words of whatever starts it.
func ParseCommandLine(args []string) CommandLine {
	var c CommandLine
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	c.flags.AddTo(flags, &c.setup)
	c.setup = Setup{} // In a Setup, empty stands for the default.
	deciding := map[*pflag.Flag]bool{}
	flags.VisitAll(func(flag *pflag.Flag) { deciding[flag] = true })
	flags.StringVar(&c.ConfigFile, "scheduler-conf", "", "")
	flags.StringVar(&c.TraceAddress, "trace-address", "", "")
	flags.BoolVar(&c.shadow, "shadow", false, "")
	elects := flags.Bool("leader-elect", true, "")
	flags.DurationVar(&c.RenewDeadline, "leader-elect-renew-deadline", 10*time.Second, "")

	// The "--" or "-h" of a shell or an init program would end the parsing.
	args = slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "--" || shortFlag.MatchString(word) })
	// What is left to fail is a command line on which no scheduler starts.
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if deciding[flag] && strings.Contains(value, "$") {
			c.variables = lists.AppendNew(c.variables, flag.Name)
			return nil // The default stands in, under a doubt.
		}
		if value = strings.Trim(value, `"'`); value != "" && flag.Value.Set(value) != nil {
			_ = flag.Value.Set(flag.DefValue)
		}
		return nil
	})
	c.setup.NodeSelector, _ = SplitNodeSelector(c.setup.NodeSelector)
	if !*elects {
		c.RenewDeadline = 0
	}
	return c
}

var shortFlag = regexp.MustCompile(`^-\w`)

// Configure returns s with the command line's settings.
func (c *CommandLine) Configure(s Setup) Setup {
	s.SchedulerNames, s.DefaultQueue, s.NodeSelector = c.setup.SchedulerNames, c.setup.DefaultQueue, c.setup.NodeSelector
	s.NoPriorityClasses, s.IgnoredProvisioners = c.setup.NoPriorityClasses, c.setup.IgnoredProvisioners
	return s
}
