package profile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// A Difference is one way in which some releases decide otherwise than v1.15.1.
type Difference struct {
	// Name is that of its field in [Profile], or else the first thing that the releases lack.
	Name    string
	Subject string
	In      Span
	// Says is one sentence on what those releases do.
	Says string
	// An upgrade is a fix only for a Bug, which Volcano did not mean.
	Bug    bool
	Source Source
}

// Source is where Volcano has a difference. File is under pkg/scheduler, unless it begins with a slash.
type Source struct{ Tag, File, Function string }

// A row is a difference as the table writes it.
type row struct {
	// field is set in the profiles of the releases in the span, and lacks is added to their Lacks.
	field *bool
	lacks []string
	in    Span
	bug   bool
	says  string
	// at is the [Source], with spaces between its parts.
	at string

	subject string
}

// rows is the table of differences, with the fields of p.
func (p *Profile) rows() []row {
	under := func(subject string, rows []row) []row {
		for i := range rows {
			rows[i].subject = subject
		}
		return rows
	}
	return slices.Concat(
		under("Configuration", p.Configuration.rows()),
		under("Pods and nodes", p.Snapshot.rows()),
		under("Queues", p.Queues.rows()),
		under("Capacity", p.Capacity.rows()),
		under("Turns and phases", p.Turns.rows()),
		under("Turns and phases", p.Accounts.rows()),
		under("Victims and reclaim", p.Victims.rows()),
		under("Preempt", p.Preempt.rows()),
		under("Filters and scores", p.Nodes.rows()),
		under("Controllers and admission", p.Controllers.rows()),
	)
}

// Differences lists every difference, by subject.
func Differences() []Difference {
	var p Profile
	names, fields := map[*bool]string{}, reflect.ValueOf(&p).Elem()
	for _, f := range reflect.VisibleFields(fields.Type()) {
		if field, ok := reflect.TypeAssert[*bool](fields.FieldByIndex(f.Index).Addr()); ok {
			names[field] = f.Name
		}
	}
	return lists.Map(p.rows(), func(r row) Difference {
		d := Difference{Name: names[r.field], Subject: r.subject, In: r.in, Says: r.says, Bug: r.bug}
		if r.field == nil {
			d.Name = r.lacks[0]
		}
		tag, place, _ := strings.Cut(r.at, " ")
		file, function, _ := strings.Cut(place, " ")
		d.Source = Source{tag, file, function}
		return d
	})
}

// Between lists the differences that one of two releases has and the other has not.
func Between(a, b Release) []Difference {
	return lists.Filter(Differences(), func(d Difference) bool { return d.In.Has(a) != d.In.Has(b) })
}

// EndsAfter returns the first release after r that is without the difference.
func (d Difference) EndsAfter(r Release) (Release, bool) {
	return lists.Find(Releases(), func(later Release) bool { return later.Compare(r) > 0 && !d.In.Has(later) })
}
