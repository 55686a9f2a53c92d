// Package redact makes a session's input fit to share: it replaces names and
// label values, in a way that is meant to leave every decision as it was.
package redact

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	semver "k8s.io/apimachinery/pkg/util/version"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Result is a redacted input.
type Result struct {
	Input  cluster.Input
	Origin cluster.Origin
	// Names says what became of each object's name, in the original's order. In a
	// [Series] it has only the objects that the previous input lacked.
	Names []Renaming
}

// Renaming is an object's key before and after.
type Renaming struct{ Original, Redacted cluster.Key }

// Input returns the redacted input. The caller must check that a session
// decides alike on both, as rerun.Redact does.
func Input(in cluster.Input, origin cluster.Origin, parseConfig func(string) (ConfigNames, error)) *Result {
	series := NewSeries(parseConfig)
	series.Learn(in, origin)
	series.Settle()
	return series.Next(in, origin)
}

type redactor struct {
	parseConfig func(string) (ConfigNames, error)

	names *aliases
	// nodes has no aliases, only keys, until the names are settled.
	nodes map[string]string
	// compared holds the label keys whose values are compared as numbers.
	compared map[string]bool
	// resources holds what became of each resource's name, for messages to use.
	resources map[string]string
}

// survey notes what in some of c's objects decides how names are replaced.
func (r *redactor) survey(c *cluster.Cluster, objects []cluster.Object) {
	for _, o := range objects {
		switch o := o.(type) {
		case *corev1.Node:
			r.nodes[o.Name] = ""
		case *cluster.Pod:
			if o.Node != "" {
				r.nodes[o.Node] = ""
			}
			r.keepIndex(o.Name)
			r.noteComparisons(o.Spec.Affinity)
		case *custom.Object:
			custom.Each(o, r.noteComparisons)
		}
		for _, template := range cluster.TemplatesOf(o) {
			r.noteComparisons(template.Spec.Affinity)
		}
	}
	if len(objects) > 0 {
		r.keepOperatorsWords(c)
	}
}

func (r *redactor) settle() {
	for i, name := range slices.Sorted(maps.Keys(r.nodes)) {
		r.nodes[name] = numbered("node-", i, len(r.nodes))
	}
	r.names.settle()
}

func (r *redactor) keepIndex(name string) {
	if index := name[strings.LastIndex(name, "-")+1:]; isNumber(index) {
		r.names.kept.Insert(index)
	}
}

func isNumber(word string) bool {
	_, err := strconv.Atoi(word)
	return err == nil
}

func (r *redactor) noteComparisons(affinity *corev1.Affinity) {
	if affinity == nil || affinity.NodeAffinity == nil {
		return
	}
	var terms []corev1.NodeSelectorTerm
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = slices.Clone(required.NodeSelectorTerms)
	}
	for _, preferred := range affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	for _, term := range terms {
		for _, test := range term.MatchExpressions {
			if test.Operator == corev1.NodeSelectorOpGt || test.Operator == corev1.NodeSelectorOpLt {
				r.compared[test.Key] = true
			}
		}
	}
}

func (r *redactor) setup(setup cluster.Setup) cluster.Setup {
	configMap := setup.ConfigMap
	configMap.Namespace, configMap.Name = r.names.of(configMap.Namespace), r.names.of(configMap.Name)
	return cluster.Setup{
		Config: r.config(setup.Config), ConfigMap: configMap,
		Behavior: setup.Behavior, NoPriorityClasses: setup.NoPriorityClasses, Safeguards: setup.Safeguards, Unlimited: setup.Unlimited,
		Uncorrected:         setup.Uncorrected,
		ArbiterWeight:       setup.ArbiterWeight,
		DefaultQueue:        r.names.of(setup.DefaultQueue),
		IgnoredProvisioners: lists.Map(setup.IgnoredProvisioners, r.driver),
		SchedulerNames:      lists.Map(setup.SchedulerNames, r.names.of),
		NodeSelector: lists.Map(setup.NodeSelector, func(selector string) string {
			key, value, _ := strings.Cut(selector, ":")
			return r.key(key) + ":" + r.valueOf(key)(value)
		}),
	}
}

func (r *redactor) origin(origin cluster.Origin, setup cluster.Setup) cluster.Origin {
	redacted := cluster.Origin{
		Kind: origin.Kind, Name: "redacted", TakenAt: origin.TakenAt,
		Unread: lists.Map(origin.Unread, r.qualifiedKind), Unsought: lists.Filter(origin.Unsought, cluster.Kind.Described),
		HandWritten: origin.HandWritten, Manifests: origin.Manifests,
		Namespace: r.names.of(origin.Namespace), SchedulerDown: r.message(origin.SchedulerDown),
		Doubts: cluster.Anonymous(origin.DoubtsUnder(setup)),
	}
	for i := range redacted.Doubts {
		redacted.Doubts[i].Kind = r.qualifiedKind(redacted.Doubts[i].Kind)
	}
	if len(origin.WhatIf.Changes) > 0 {
		redacted.WhatIf = cluster.WhatIf{Session: origin.WhatIf.Session, Changes: []string{"make changes whose words are redacted"}}
	}
	// A tag may end in the name of whoever built the image.
	if release, err := semver.ParseGeneric(origin.Version); err == nil {
		redacted.Version = "v" + release.String()
	}
	if count := len(origin.WarningTexts); count > 0 {
		redacted.Warn(cluster.WarnLeftOut, fmt.Sprintf(
			"Redacting removed %s about how the cluster was read; ask whoever redacted it.",
			text.Count(count, "warning")))
	}
	return redacted
}
