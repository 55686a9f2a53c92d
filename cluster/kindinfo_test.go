package cluster_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

func TestTheManualSavesEveryKind(t *testing.T) {
	page := string(must(os.ReadFile("../docs/input.md")))
	for _, info := range cluster.KnownKinds() {
		command := cluster.DumpCommand("")
		if info.Need.AddOn() {
			command = cluster.DumpCommand(info.Need)
		}
		expect(t, string(info.Kind)+" is saved", slices.ContainsFunc(strings.Split(strings.Fields(command)[2], ","), info.Kind.IsCalled), true)
		if !strings.Contains(page, "\n"+command+"\n") {
			t.Errorf("docs/input.md lacks the line:\n%s", command)
		}
		expect(t, "kind of a new "+string(info.Kind), cluster.KindOf(cluster.Trim(info.New())), info.Kind)
	}
	pattern := regexp.MustCompile(`kubectl api-resources -o name \|\s+grep -E '(.*)'`).FindStringSubmatch(page)[1]
	for _, d := range custom.Descriptions(nil).All() {
		if name := d.Resource + "." + d.GroupVersionKind().Group; !regexp.MustCompile(pattern).MatchString(name) {
			t.Errorf("the command for operators in docs/input.md does not save %s", name)
		}
	}
}

func TestTheRolesMayReadEveryKind(t *testing.T) {
	for _, files := range [][]string{{"reader"}, {"shadow"}, {"scheduler", "extras"}} {
		var rules []rbacv1.PolicyRule
		for _, file := range files {
			for document := range strings.SplitSeq(string(must(os.ReadFile("../deploy/"+file+".yaml"))), "\n---\n") {
				var role rbacv1.Role
				must(0, yaml.Unmarshal([]byte(document), &role))
				rules = append(rules, role.Rules...)
			}
		}
		kinds := cluster.KnownKinds()
		for _, d := range custom.Descriptions(nil).All() {
			kinds = append(kinds, cluster.KindInfo{Kind: cluster.KindFor(d.APIVersion, d.Kind), Resource: d.Resource})
		}
		for _, info := range kinds {
			// The load is polled, and the plugin reads the configuration by name.
			listOnly := info.Need == cluster.ForUsage || info.Kind == cluster.KindConfigMap && files[0] == "reader"
			if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool {
				return slices.Contains(r.APIGroups, info.Kind.GroupKind().Group) && slices.Contains(r.Resources, info.Resource) &&
					slices.Contains(r.Verbs, "list") && (listOnly || slices.Contains(r.Verbs, "watch"))
			}) {
				t.Errorf("%v may not read %s", files, info.Kind)
			}
		}
	}
}

func TestKindsThatAWriterDidNotKnowAreUnread(t *testing.T) {
	opened := func(stored string) []cluster.Kind {
		var origin cluster.StoredOrigin
		must(0, json.Unmarshal([]byte(stored), &origin))
		return origin.Opened().Unread
	}
	expect(t, "first release", opened(`{"unread":["Event"]}`), []cluster.Kind{
		cluster.KindEvent, cluster.KindAttachment, cluster.KindLimitRange, cluster.KindRuntimeClass,
	})
	stored := string(must(json.Marshal(cluster.Origin{Unread: []cluster.Kind{cluster.KindEvent}}.Stored())))
	expect(t, "this release", opened(stored), []cluster.Kind{cluster.KindEvent})
	expect(t, "one kind fewer", opened(strings.Replace(stored, `"Service",`, "", 1)), []cluster.Kind{cluster.KindEvent, cluster.KindService})
	var first, present cluster.StoredOrigin
	must(0, json.Unmarshal([]byte(stored), &present))
	for _, kind := range cluster.DescribedKinds(nil) {
		expect(t, string(kind), []bool{first.Opened().IsUnread(kind), present.Opened().IsUnread(kind)}, []bool{true, false})
		expect(t, "saved again", first.Opened().Stored().Opened().IsUnread(kind), true)
	}
}

func TestFilesHaveATime(t *testing.T) {
	dated := strings.Replace(podYAML, "name: web", "name: web\n  creationTimestamp: 2026-03-01T00:00:00Z", 1)
	for text, want := range map[string]string{
		podYAML: "2026-01-01T00:00:00Z",
		dated:   "2026-03-02T00:00:00Z",
		dated + "status: {conditions: [{type: Ready, status: 'True', lastTransitionTime: 2026-03-01T05:00:00Z}]}": "2026-03-01T05:00:00Z",
	} {
		in, _ := parse(t, text)
		expect(t, "time", in.Now.Format(time.RFC3339), want)
	}
}
