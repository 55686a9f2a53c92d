package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain",
		Short: "Explain a job, a pod, a queue or a node",
		Example: `  # Why is the job not running, and what would make it run?
  kubectl vcdebug explain job train -n lab

  # Who holds the queue's share?
  kubectl vcdebug explain queue research -f cluster.yaml`,
	}
	cmd.AddCommand(newExplainJobCommand(), newExplainPodCommand(), newExplainQueueCommand(), newExplainNodeCommand())
	return cmd
}

// withFixes adds the flags of explain job and explain pod, and has search add fixes to the answer.
func withFixes[Answer any](cmd *cobra.Command, search func(context.Context, *inspect.Inspector, Answer, fix.Options) error,
	q question[Answer],
) *cobra.Command {
	cmd.Annotations = map[string]string{appliesManifests: ""}
	noFixes := cmd.Flags().Bool("no-fixes", false, "Do not search for fixes")
	maxTrials := cmd.Flags().Uint16("max-trials", 0, "Simulate at most `N` possible fixes (default 200, fewer on a large cluster)")
	q.verbose = "Add every fact and fix, and the tables of holders and nodes"
	q.exitCode = "Exit with 2 unless the state is Schedulable, Running or Completed"
	explain := q.ask
	q.ask = func(r request) (Answer, error) {
		answer, err := explain(r)
		if err != nil || *noFixes {
			return answer, err
		}
		r.doing("Looking for fixes")
		return answer, search(cmd.Context(), r.Inspector, answer, fix.Options{
			KubectlArgs: r.kubectlArgs, MaxTrials: int(*maxTrials),
			Progress: func(trials int) { r.doing("Looking for fixes: " + text.Count(trials, "trial")) },
		})
	}
	return answering(cmd, q)
}

func newExplainJobCommand() *cobra.Command {
	return withFixes(&cobra.Command{
		Use:   "job [NAME]",
		Short: "Say why a job is not running, and what would make it run",
		Long: `Say why a job is not running: the root cause with its numbers and the other
parties, what blocks it next, and fixes that were checked by running the
scheduling session again. Nothing is applied.

NAME is a Volcano Job, a PodGroup, a group that pods name, or any workload that
owns one. NAMESPACE/NAME, KIND/NAME and NAMESPACE/KIND/NAME work too.

If -f gives a job's manifest and no nodes, the answer is about your cluster as if
the file were applied to it. NAME is not needed when the manifests hold one job.`,
		Example: `  kubectl vcdebug explain job train -n lab
  kubectl vcdebug explain job pytorchjob/bert -v

  # Would this job start, if it were submitted now?
  kubectl vcdebug explain job -f job.yaml

  # From a saved cluster, for a script
  kubectl vcdebug explain job lab/train -f cluster.yaml -o json --exit-code`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && cmd.Flags().Changed("filename") {
				return nil
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}, fix.Search, question[*inspect.JobAnswer]{
		ask:     explainJob,
		write:   report.Job,
		healthy: func(a *inspect.JobAnswer) bool { return a.State.Healthy() },
	})
}

func explainJob(r request) (*inspect.JobAnswer, error) {
	if r.name != "" {
		return r.ExplainJob(r.namespace, r.name)
	}
	w, err := r.Written()
	if err != nil {
		return nil, err
	}
	return r.Explain(w)
}

func newExplainPodCommand() *cobra.Command {
	return withFixes(&cobra.Command{
		Use:   "pod NAME",
		Short: "Say why a pod is pending, why it got its node, or who evicted it",
		Long: `Say why a pod is pending, why it got its node, or who evicted it.

A pending pod of another scheduler, such as default-scheduler, is judged by the
node rules only.`,
		Example: `  kubectl vcdebug explain pod train-worker-0 -n lab
  kubectl vcdebug explain pod lab/train-worker-0 --trace /var/lib/vcdebug -v`,
		Args: cobra.ExactArgs(1),
	}, fix.SearchPod, question[*inspect.PodAnswer]{
		ask: func(r request) (*inspect.PodAnswer, error) {
			if r.verbose {
				r.Inspector = r.WithFormulas()
			}
			return r.ExplainPod(r.namespace, r.name)
		},
		write:   report.Pod,
		healthy: func(a *inspect.PodAnswer) bool { return a.State.Healthy() },
	})
}

func newExplainQueueCommand() *cobra.Command {
	return answering(&cobra.Command{
		Use:   "queue NAME",
		Short: "Say whether a queue is overused, who holds it and who waits",
		Long: `Say whether a queue is overused, in each of the four senses that Volcano gives the
word; how its share follows from weights, requests, guarantees and limits; which
jobs hold it; and in what order, by which rule, its waiting jobs are served.`,
		Example: `  kubectl vcdebug explain queue research
  kubectl vcdebug explain queue research -f cluster.yaml -v`,
		Args: cobra.ExactArgs(1),
	}, question[*inspect.QueueAnswer]{
		ask:     func(r request) (*inspect.QueueAnswer, error) { return r.ExplainQueue(r.name) },
		write:   report.Queue,
		verbose: "List every round and job, and each waiting job's reason",
	})
}

func newExplainNodeCommand() *cobra.Command {
	return answering(&cobra.Command{
		Use:   "node NAME",
		Short: "Say what holds a node, and why no waiting pod lands there",
		Long: `Say what holds a node, and test every waiting pod against it: either the node
refuses the pod, with every reason given, or something else stops the pod's job.`,
		Example: `  kubectl vcdebug explain node gpu-7
  kubectl vcdebug explain node gpu-7 -f cluster.yaml -o json`,
		Args: cobra.ExactArgs(1),
	}, question[*inspect.NodeAnswer]{
		ask: func(r request) (*inspect.NodeAnswer, error) {
			return r.ExplainNode(strings.TrimPrefix(r.name, "node/"))
		},
		write:   report.Node,
		verbose: "List every resource, job and reason",
	})
}
