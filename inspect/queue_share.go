package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// ShareRound is a queue's part in one round of dividing the cluster by weight.
type ShareRound struct {
	Round int `json:"round"`
	// Weights sums the weights of the queues that still want more.
	Weights   int64       `json:"weights"`
	Resources []ShareStep `json:"resources"`
	// Satisfied is set in the last round that the queue takes part in.
	Satisfied bool `json:"satisfied,omitempty"`
}

// ShareStep is what a round does to the share of one resource.
type ShareStep struct {
	Resource corev1.ResourceName `json:"resource"`
	// Divided is what was left for the round.
	Divided float64 `json:"divided"`
	// Offered is the share so far and the queue's part of Divided. Deserved
	// is what Bound makes of that.
	Offered  float64    `json:"offered"`
	Deserved float64    `json:"deserved"`
	Bound    ShareBound `json:"bound,omitempty"`
}

// ShareBound is what keeps a share from being what the weights give.
type ShareBound string

// The bounds.
const (
	ByRequest   ShareBound = "request"
	ByLimit     ShareBound = "limit"
	ByGuarantee ShareBound = "guarantee"
)

func (in *Inspector) deriveShare(a *QueueAnswer) {
	for _, e := range in.session.Events {
		if e.Kind == trace.KindAction {
			break
		}
		if round, ok := e.Detail.(*trace.ShareRound); ok {
			a.addRound(round)
			a.RoundsDerived = e.Derived && len(a.Rounds) > 0
		}
	}
	switch {
	case a.RoundsDerived:
		a.Derivation = []string{"The share was captured. The rounds are derived from a re-run that gives every queue its captured share."}
	case len(a.Rounds) > 0:
	case in.outline().Opened[a.Queue] == nil:
		a.Derivation = []string{"The session does not record this queue's account."}
	case a.Plugin == "":
		a.Derivation = []string{"Neither proportion nor capacity is configured, so queues have no shares and no limits."}
	case !a.Weighted:
		a.Derivation = in.statedShare(a)
	case a.Jobs == 0:
		a.Derivation = []string{"It has no jobs, so it takes no part when the cluster is divided."}
	case in.isCapture():
		a.Derivation = []string{"The rounds that gave this share were not captured, and a re-run does not give the same shares."}
	}
	if q := in.cluster.Queues().Get("", a.Queue); a.Weighted && len(q.Spec.Deserved) > 0 {
		a.Derivation = append(a.Derivation, "Its spec.deserved has no effect: only the capacity plugin reads it.")
	}
	for _, r := range a.Resources {
		if r.Basis == trace.BasisGuarantees {
			others := lists.Map(in.opening().Limit(a.Queue, r.Resource).Guarantees, func(q trace.QueueAmount) string {
				return q.Queue + text.InBrackets(text.Amount(r.Resource, q.Value))
			})
			a.Derivation = append(a.Derivation, fmt.Sprintf("Its limit of %s is what is left after the guarantees of %s.",
				text.Quantity(r.Resource, *r.Limit), text.List(others, maxNames)))
		}
	}
}

func (a *QueueAnswer) addRound(round *trace.ShareRound) {
	at := slices.IndexFunc(round.Grants, func(g trace.Grant) bool { return g.Queue == a.Queue })
	if at < 0 {
		return
	}
	grant := round.Grants[at]
	steps := lists.Map(a.Resources, func(r QueueResource) ShareStep {
		step := ShareStep{
			Resource: r.Resource, Divided: round.Remaining.Of(r.Resource),
			Offered: grant.Offered.Of(r.Resource), Deserved: grant.Deserved.Of(r.Resource),
		}
		step.Bound = r.boundOf(step)
		return step
	})
	a.Rounds = append(a.Rounds, ShareRound{Round: round.Round, Weights: round.Weights, Resources: steps, Satisfied: grant.Satisfied})
}

// boundOf names the figure that a share was cut or raised to.
func (r QueueResource) boundOf(step ShareStep) ShareBound {
	switch {
	case near(step.Offered, step.Deserved):
		return ""
	case step.Deserved > step.Offered:
		return ByGuarantee
	case near(step.Deserved, r.Requested):
		return ByRequest
	case r.Limit != nil && near(step.Deserved, *r.Limit):
		return ByLimit
	}
	return ByGuarantee
}

// statedShare explains a share that the queue states itself.
func (in *Inspector) statedShare(a *QueueAnswer) []string {
	stated := cluster.ResourcesOf(in.cluster.Queues().Get("", a.Queue).Spec.Deserved)
	lines := []string{a.Plugin + " takes it from spec.deserved; weights play no part. " +
		"The queue may borrow up to its limit, and other queues may reclaim what it borrows."}
	switch {
	case len(a.Children) > 0 && a.Parent == "":
		return []string{"The root deserves the sum of what its children deserve."}
	case a.Jobs == 0 && a.Parent == "":
		return append(lines, "It has no jobs, so "+a.Plugin+" keeps no account of it.")
	case len(stated) == 0:
		lines = append(lines, "It states none, so all that it holds beyond a guarantee is borrowed.")
	}
	for _, r := range a.Resources {
		asked, change := stated.Of(r.Resource), "Its limit cuts %s from %s to %s."
		if r.Deserved > asked {
			change = "Its guarantee raises %s from %s to %s."
		}
		if !near(asked, r.Deserved) {
			lines = append(lines, fmt.Sprintf(change, r.Resource, text.Amount(r.Resource, asked), text.Amount(r.Resource, r.Deserved)))
		}
	}
	return lines
}
