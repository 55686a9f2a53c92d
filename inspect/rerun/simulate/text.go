package simulate

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
)

// The most lines of a session, and names in a line, unless verbose.
const (
	maxDeeds = 12
	maxNames = 4
)

// A deed is one kind of thing that a session did to one job.
type deed struct {
	job, verb string
	// pods and nodes are parallel, and empty for a change of phase.
	pods, nodes []string
}

func deedsOf(result *scheduler.Result) []deed {
	c := result.Session.Input.Cluster
	var deeds []deed
	for i := range result.Jobs {
		if job := &result.Jobs[i]; job.Phase != cmp.Or(job.PodGroup.Status.Phase, vcscheduling.PodGroupPending) {
			deeds = append(deeds, deed{job: ownerName(c, job.PodGroup), verb: "becomes " + string(job.Phase)})
		}
	}
	at := map[[3]string]int{}
	add := func(verb string, pod *cluster.Pod, node string) {
		key := [3]string{verb, pod.Namespace, pod.Group()}
		if _, known := at[key]; !known {
			at[key], deeds = len(deeds), append(deeds, deed{job: jobName(c, pod), verb: verb})
		}
		d := &deeds[at[key]]
		d.pods, d.nodes = append(d.pods, cluster.NameOf(pod)), append(d.nodes, node)
	}
	for _, bind := range result.Binds {
		add("bound to", bind.Pod, bind.Node)
	}
	for _, eviction := range result.Evictions {
		add("evicted from", eviction.Pod, eviction.Pod.Node)
	}
	for _, promise := range result.Pipelined {
		add("pipelined to", promise.Pod, promise.Node)
	}
	return deeds
}

func jobName(c *cluster.Cluster, pod *cluster.Pod) string {
	if group := c.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
		return ownerName(c, group)
	}
	return ownerName(c, pod)
}

func ownerName(c *cluster.Cluster, o cluster.Object) string {
	return o.GetNamespace() + "/" + c.TopOwner(o).Name
}

func waitingAfter(result *scheduler.Result) []string {
	var waiting []string
	for i := range result.Jobs {
		job := &result.Jobs[i]
		if len(job.Waiting) > 0 || job.Gang.Ready < job.Gang.Minimum && job.Phase != vcscheduling.PodGroupCompleted {
			waiting = append(waiting, ownerName(result.Session.Input.Cluster, job.PodGroup))
		}
	}
	return waiting
}

// Write prints what each session did, and how the run ended.
func (r *Run) Write(w io.Writer, term text.Terminal, verbose bool) {
	term = term.Wrapping()
	say := func(prefix, words string) { fmt.Fprintln(w, text.Hang(prefix, text.Safe(words), term.Width)) }
	for i := range r.Sessions {
		fmt.Fprintln(w, term.Bold(fmt.Sprint("Session ", i+1)))
		r.Sessions[i].write(w, term, verbose)
	}
	fmt.Fprintln(w)
	switch ran := text.Count(len(r.Sessions), "session"); {
	case r.Settled:
		say("", "Settled: another session would change nothing.")
	case r.gaveUp:
		say(term.Warn("Not settled:")+" ", "decisions still change after "+ran+"; --sessions runs more.")
	default:
		say("", "Stopped after "+ran+", before the cluster settled.")
	}
	if len(r.waiting) > 0 {
		say("Still waiting: ", text.List(r.waiting, limit(maxNames, verbose)))
	}
	for _, refusal := range r.Refusals[:min(len(r.Refusals), cmp.Or(limit(maxNames, verbose), len(r.Refusals)))] {
		say("Not created: ", fmt.Sprintf("%s of %s: %s", text.Count(refusal.Pods, "pod"), refusal.Owner, refusal.Reason))
	}
	for _, caveat := range r.Source.Caveats() {
		say("", caveat)
	}
	for _, warning := range r.Warnings {
		say(term.Warn("Warning:")+" ", warning)
	}
}

func limit(n int, verbose bool) int {
	if verbose {
		return 0
	}
	return n
}

func (s *Session) write(w io.Writer, term text.Terminal, verbose bool) {
	if len(s.deeds) == 0 {
		fmt.Fprintln(w, term.Dim("  no decisions"))
		return
	}
	table := text.Table{Indent: "  "}
	for i, d := range s.deeds {
		if i == maxDeeds && !verbose {
			table.Add(term.Dim(fmt.Sprintf("and %d more", len(s.deeds)-i)), term.Dim(fmt.Sprintf("in all %s and %s; -v lists them",
				text.Count(len(s.Binds), "bind"), text.Count(len(s.Evictions), "eviction"))))
			break
		}
		table.Add(text.Safe(d.job), text.Safe(d.words()))
		for j, pod := range d.pods {
			if verbose || s.Scores[pod] != nil {
				_, name := cluster.SplitName(pod)
				table.Add("", term.Dim(text.Safe(name+": "+scoreWords(d.nodes[j], s.Scores[pod], verbose))))
			}
		}
	}
	fmt.Fprint(w, table.Render(term))
}

func (d deed) words() string {
	if len(d.pods) == 0 {
		return d.verb
	}
	nodes := slices.Compact(slices.Sorted(slices.Values(d.nodes)))
	return strings.Join([]string{text.Count(len(d.pods), "pod"), d.verb, text.List(nodes, maxNames)}, " ")
}

// scoreWords gives the chosen node and, if nodes were scored, the runners-up.
func scoreWords(chosen string, scores map[string]float64, verbose bool) string {
	if len(scores) == 0 {
		return chosen
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(scores)), func(node string) bool { return node == chosen })
	slices.SortStableFunc(others, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	for i, node := range others {
		others[i] = node + " " + text.Number(scores[node])
	}
	return strings.TrimSuffix(chosen+" "+text.Number(scores[chosen])+"; "+text.List(others, limit(2, verbose)), "; ")
}
