package operators

import (
	"cmp"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// podNames returns the pattern, with {index}, by which a description names a role's pods.
func podNames(o *custom.Object, role custom.Role) string {
	unstated := "{name}-{role}-{index}"
	if role.Name == "" {
		unstated = "{name}-{index}"
	}
	return strings.NewReplacer("{name}", o.Name, "{role}", strings.ToLower(role.Name)).Replace(cmp.Or(o.Description().PodName, unstated))
}

// fits reports whether a pod's name follows such a pattern, with an index or a random suffix.
func fits(name, pattern string) bool {
	before, after, _ := strings.Cut(pattern, "{index}")
	rest, begins := strings.CutPrefix(name, before)
	index, ends := strings.CutSuffix(rest, after)
	return begins && ends && !strings.Contains(index, "-")
}

// RoleName returns in lower case the role that a pod of o shows by a label, an annotation or else its name, or "".
func RoleName(o *custom.Object, pod *cluster.Pod) string {
	if o.TypeMeta == custom.LeaderWorkerSet && o.DescribedAs == nil {
		return lwsRole(o, pod)
	}
	name := cmp.Or(pod.Labels[o.Description().RoleLabel], pod.Role())
	if name == "" {
		role, _ := lists.Find(o.Roles(), func(role custom.Role) bool { return fits(pod.Name, podNames(o, role)) })
		name = role.Name
	}
	return strings.ToLower(name)
}

// RoleOf returns the role of o that pod has. It finds none if two have that name, since an edit could then hit the wrong one.
func RoleOf(o *custom.Object, pod *cluster.Pod) (custom.Role, bool) {
	roles := o.Roles()
	if len(roles) > 1 {
		name := RoleName(o, pod)
		roles = lists.Filter(roles, func(role custom.Role) bool { return strings.EqualFold(role.Name, name) })
	}
	if len(roles) != 1 {
		return custom.Role{}, false
	}
	return roles[0], true
}
