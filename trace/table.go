package trace

import "slices"

// Filter is the outcome of testing the nodes for one pod. Pods of one shape
// share a table, so it holds only the rows that changed since the last Filter
// of that table; [Session.Table] puts them together.
type Filter struct {
	Table uint32
	Scope Scope
	// Scorers names the score columns, as "plugin" or "plugin/part".
	Scorers []string
	Rows    Rows
	// Idle nodes have room now, Later ones once terminating pods are gone.
	Idle, Later int32
	Refused     []Tally
	// Scripts holds the runs of scoring scripts behind Rows.
	Scripts []ScriptRun
}

// TotalScorer is the one column of a capture that could read only each node's
// total. It is no plugin.
const TotalScorer = "total"

// Scope says which rows a Filter holds.
type Scope uint8

// The scopes.
const (
	// ScopeChanged holds the rows that changed: all, when a table is first used.
	ScopeChanged Scope = iota
	// ScopeBest holds the five best rows, in an abridged session.
	ScopeBest
	// ScopeNominated holds the pod's nominated node, the only one tested.
	ScopeNominated
	// ScopeSeen holds what a capture of another process could read.
	ScopeSeen
)

// Rows is a list of table rows, stored by column.
type Rows struct {
	// Nodes holds ascending indexes into [Session.Nodes].
	Nodes []int32
	Fits  []Fit
	// Scores holds len(Scorers) weighted scores for each row that fits.
	Scores []float64
}

// Fit is a node's verdict: FitsIdle, FitsLater, or from 0 up an index into
// [Session.Refusals].
type Fit int32

// The fits that let a pod use a node. Backfill and the evicting actions do
// not test resources, so there every node that passes is FitsIdle.
const (
	FitsIdle  Fit = -1
	FitsLater Fit = -2
)

// Refused reports whether the node is ruled out.
func (f Fit) Refused() bool { return f >= 0 }

// MarshalText returns "idle", "later" or "refused".
func (f Fit) MarshalText() ([]byte, error) {
	switch f {
	case FitsIdle:
		return []byte("idle"), nil
	case FitsLater:
		return []byte("later"), nil
	}
	return []byte("refused"), nil
}

// Tally counts the nodes with one refusal.
type Tally struct {
	Refusal Fit
	Nodes   int32
}

// Refusal is the list of reasons that rule out a node.
type Refusal []Reason

// Reason is one rule's refusal of a node.
type Reason struct {
	// Plugin is empty for the action's own test of resources.
	Plugin  string `json:"plugin,omitempty"`
	Code    Code   `json:"code,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Resolvable is set if evicting pods from the node could lift it.
	Resolvable bool `json:"resolvable"`
}

// ScriptRun is one run of a scoring script for one node.
type ScriptRun struct {
	Node    int32    `json:"-"`
	Script  string   `json:"script,omitempty"`
	Result  int32    `json:"result"`
	Error   string   `json:"error,omitempty"`
	Console []string `json:"console,omitempty"`
}

// Table is every node's verdict and scores for one pod.
type Table struct {
	// Scope is ScopeChanged if Rows holds every node.
	Scope   Scope
	Scorers []string
	Rows    []Row
	// Derived is set if the parts of the scores are a re-run's, and only their totals were captured.
	Derived bool
}

// TotalOnly reports whether the scores have no parts, so that Scorers names no plugin.
func (t *Table) TotalOnly() bool { return len(t.Scorers) == 1 && t.Scorers[0] == TotalScorer }

// Row is one node of a Table.
type Row struct {
	Node    string
	Fit     Fit
	Refusal Refusal
	// Scores has one for each of the table's Scorers if the node is in the group that was scored, and otherwise none.
	Scores  []float64
	Total   float64
	Scripts []ScriptRun
}

// Table returns the table of the Filter event i, its rows by node name, or
// nil for an event of another kind.
func (s *Session) Table(i int) *Table {
	last, ok := s.Events[i].Detail.(*Filter)
	if !ok {
		return nil
	}
	rows, derived := make([]Row, len(s.Nodes)), s.Events[i].Derived
	missing := len(rows) - s.fill(rows, last, last)
	for i--; i >= 0 && missing > 0 && last.Scope == ScopeChanged; i-- {
		if f, ok := s.Events[i].Detail.(*Filter); ok && f.Table == last.Table && f.Scope == ScopeChanged {
			missing -= s.fill(rows, f, last)
		}
	}
	rows = slices.DeleteFunc(rows, func(r Row) bool { return r.Node == "" })
	return &Table{Scope: last.Scope, Scorers: last.Scorers, Rows: rows, Derived: derived}
}

// fill sets the rows that f holds and no later Filter did, and counts them.
func (s *Session) fill(rows []Row, f, last *Filter) (filled int) {
	scored := FitsIdle
	if last.Idle == 0 {
		scored = FitsLater
	}
	scores, scripts := f.Rows.Scores, f.Scripts
	for at, node := range f.Rows.Nodes {
		row := Row{Node: s.Nodes[node], Fit: f.Rows.Fits[at]}
		if row.Fit.Refused() {
			row.Refusal = s.Refusals[row.Fit]
		} else {
			if row.Fit == scored && len(f.Scorers) == len(last.Scorers) {
				row.Scores = scores[:len(f.Scorers)]
			}
			scores = scores[len(f.Scorers):]
		}
		for _, score := range row.Scores {
			row.Total += score
		}
		for ; len(scripts) > 0 && scripts[0].Node == node; scripts = scripts[1:] {
			row.Scripts = append(row.Scripts, scripts[0])
		}
		if rows[node].Node == "" {
			rows[node] = row
			filled++
		}
	}
	return filled
}
