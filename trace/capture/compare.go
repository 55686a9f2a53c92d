package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/volcano"
)

// Difference is an object that the process sees otherwise than the API server.
type Difference struct {
	Object cluster.Key
	Text   string
}

func (d Difference) String() string { return d.Object.String() + ": " + d.Text }

// Comparison is a session's input set against the API server's.
type Comparison struct {
	// Failure says why they could not be compared, if so.
	Failure     string
	Differences []Difference
	// LeftOut names what one side or the other could not read.
	LeftOut []string
}

// Reading is the cluster as the API server gave it at one time.
type Reading struct {
	Input  cluster.Input
	Origin cluster.Origin
}

// comparedKinds are those that a scheduler must hold in full.
var comparedKinds = []cluster.Kind{
	cluster.KindNode, cluster.KindQueue, cluster.KindPodGroup, cluster.KindPod, cluster.KindPriorityClass,
	cluster.KindResourceQuota, cluster.KindDisruptionBudget, cluster.KindStorageClass, cluster.KindVolume, cluster.KindClaim,
}

// Compare sets a session's input against readings from before and after it, and
// warns of the first differences in the session's origin. What changed between
// the readings proves nothing, and is passed over.
func Compare(s *trace.Session, before, after Reading) *Comparison {
	c := &Comparison{}
	if !sameCluster(s.Input.Cluster, after.Input.Cluster) {
		c.Failure = fmt.Sprintf("%q has none of its nodes, queues and namespaces, so it seems to be another cluster", after.Origin.Name)
		return c
	}
	if setup := after.Input.Setup; setup.ConfigMap == (cluster.Key{}) {
		c.LeftOut = append(c.LeftOut, "the configuration (no usable ConfigMap was read)")
	} else if before.Input.Setup.Config == setup.Config {
		c.add(setup.ConfigMap, differInConfig(s.Input.Setup.Config, setup.Config))
	}
	only := cmp.Or(before.Origin.Namespace, after.Origin.Namespace)
	// What a capture of part of the cache lacks may be in the rest.
	partial := slices.Contains(s.Origin.WarningCodes, cluster.WarnUnread)
	if partial {
		c.LeftOut = append(c.LeftOut, "objects that the capture lacks (part of the cache could not be read)")
	}
	for _, kind := range comparedKinds {
		if slices.Contains(slices.Concat(s.Origin.Unread, before.Origin.Unread, after.Origin.Unread), kind) {
			c.LeftOut = append(c.LeftOut, text.Plural(kind.Name()))
			continue
		}
		for _, key := range keysOf(kind, s.Input.Cluster, after.Input.Cluster) {
			held, served := s.Input.Cluster.Get(key), after.Input.Cluster.Get(key)
			if held == nil && partial {
				continue
			}
			cameAndWent := served == nil && !held.GetCreationTimestamp().Time.Before(before.Input.Now.Truncate(time.Second))
			if (only == "" || key.Namespace == "" || key.Namespace == only) && unchanged(before.Input.Cluster.Get(key), served) && !cameAndWent {
				c.add(key, differ(s.Input, held, served))
			}
		}
	}
	if only != "" {
		c.LeftOut = append(c.LeftOut, "namespaces other than "+only)
	}
	const warned = 3
	s.Origin.Warn(cluster.WarnDiffers, lists.Map(lists.First(c.Differences, warned), Difference.String)...)
	if more := len(c.Differences) - warned; more > 0 {
		s.Origin.Warn(cluster.WarnDiffers, "the process and the API server differ in "+text.Count(more, "more object"))
	}
	return c
}

// add takes how an object differs, which is empty if it does not.
func (c *Comparison) add(object cluster.Key, how string) {
	if how != "" {
		c.Differences = append(c.Differences, Difference{object, how})
	}
}

// sameCluster guards against a kubeconfig that is aimed elsewhere.
func sameCluster(held, served *cluster.Cluster) bool {
	for _, kind := range []cluster.Kind{cluster.KindNamespace, cluster.KindQueue, cluster.KindNode} {
		for object := range held.Of(kind).All() {
			if other := served.Get(cluster.KeyOf(object)); other != nil && other.GetUID() == object.GetUID() {
				return true
			}
		}
	}
	return false
}

func keysOf(kind cluster.Kind, one, other *cluster.Cluster) []cluster.Key {
	keys := lists.Map(slices.AppendSeq(slices.Collect(one.Of(kind).All()), other.Of(kind).All()), cluster.KeyOf)
	slices.SortFunc(keys, func(a, b cluster.Key) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
	})
	return slices.Compact(keys)
}

func unchanged(before, after cluster.Object) bool {
	if before == nil || after == nil {
		return before == after
	}
	return cluster.Same(before, after)
}

func differ(process cluster.Input, held, served cluster.Object) string {
	switch {
	case served == nil:
		return "the process holds it, and the API server does not"
	case held == nil && concerns(process, served):
		return "the API server has it, and the process does not"
	case held == nil:
		return ""
	case held.GetUID() != served.GetUID():
		return "the process holds an earlier object of this name"
	}
	ours, theirs := factsOf(held), factsOf(served)
	if ours == nil && held.GetResourceVersion() != served.GetResourceVersion() && !cluster.Same(held, served) {
		return fmt.Sprintf("the process holds version %s, and the API server %s", held.GetResourceVersion(), served.GetResourceVersion())
	}
	var parts []string
	for _, name := range sets.List(sets.KeySet(ours).Union(sets.KeySet(theirs))) {
		if ours[name] != theirs[name] {
			parts = append(parts, fmt.Sprintf("%s is %s in the process and %s in the API server",
				name, cmp.Or(ours[name], "unset"), cmp.Or(theirs[name], "unset")))
		}
	}
	return strings.Join(parts, "; ")
}

// concerns reports whether the scheduler ought to hold an object.
func concerns(process cluster.Input, o cluster.Object) bool {
	switch o := o.(type) {
	case *corev1.Node:
		return len(process.Setup.NodeSelector) == 0 || slices.ContainsFunc(process.Setup.NodeSelector, func(term string) bool {
			label, value, _ := strings.Cut(term, ":")
			present, ok := o.Labels[strings.TrimSpace(label)]
			return ok && present == strings.TrimSpace(value)
		})
	case *cluster.Pod:
		if o.Node == "" {
			return o.Group() != "" && process.Setup.Schedules(o.Spec.SchedulerName)
		}
		return !o.Finished() && process.Cluster.Nodes().Named(o.Node) != nil
	}
	return true
}

// facts holds what scheduling reads of an object, in words, by name.
type facts map[string]string

// factsOf returns nil for a kind that is compared whole.
func factsOf(o cluster.Object) facts {
	f := facts{}
	switch o := o.(type) {
	case *corev1.Node:
		f["unschedulable"] = strconv.FormatBool(o.Spec.Unschedulable)
		f.addAmounts("allocatable ", o.Status.Allocatable)
		for _, taint := range o.Spec.Taints {
			f["the taint "+taint.ToString()] = "set"
		}
	case *cluster.Pod:
		f["the node"], f["the phase"], f["the PodGroup"] = o.Node, string(o.Status.Phase), o.Group()
		f["being deleted"] = strconv.FormatBool(o.DeletionTimestamp != nil)
		f["the number of scheduling gates"] = strconv.Itoa(len(o.Spec.SchedulingGates))
		f.addAmounts("the request for ", o.Requests())
	case *vcscheduling.Queue:
		f["the state"] = string(o.Status.State)
		f.addSpec(o.Spec)
	case *vcscheduling.PodGroup:
		f["the phase"] = string(cmp.Or(o.Status.Phase, vcscheduling.PodGroupPending))
		f.addSpec(o.Spec)
	default:
		return nil
	}
	for label, value := range o.GetLabels() {
		f["the label "+label] = strconv.Quote(value)
	}
	return f
}

func (f facts) addAmounts(prefix string, list corev1.ResourceList) {
	for name, quantity := range list {
		f[prefix+string(name)] = quantity.String()
	}
}

func (f facts) addSpec(spec any) {
	// Neither step can fail for an API type.
	encoded, _ := json.Marshal(spec)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &fields)
	for name, value := range fields {
		f["spec."+name] = string(value)
	}
}

func differInConfig(process, served string) string {
	// Lines are quoted below, so credentials go first.
	wanted, err := volcano.Normalize(cluster.TrimConfig(served))
	if err != nil {
		return "the process cannot be running it, since it does not parse"
	}
	running, err := volcano.Normalize(cluster.TrimConfig(process))
	if err != nil || running == wanted {
		return ""
	}
	summary := "the process runs another configuration"
	extra, missing := linesOnlyIn(running, wanted), linesOnlyIn(wanted, running)
	if len(extra) > 0 {
		summary += "; only the process has " + text.List(extra, 4)
	}
	if len(missing) > 0 {
		summary += "; only the ConfigMap has " + text.List(missing, 4)
	}
	if len(extra)+len(missing) == 0 {
		summary += ", with the same entries in other places"
	}
	return summary
}

func linesOnlyIn(one, other string) []string {
	others := strings.Split(other, "\n")
	lines := slices.DeleteFunc(strings.Split(one, "\n"), func(line string) bool { return slices.Contains(others, line) })
	return lists.Map(lines, func(line string) string { return strconv.Quote(strings.TrimLeft(line, " -")) })
}
