package scheduler_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

func TestEveryBehaviorAcceptsItsOwnConfigurations(t *testing.T) {
	for _, name := range profile.Names() {
		setup := cluster.Setup{Behavior: cluster.Behavior(name)}
		p, err := profile.Of(setup)
		must(t, err)
		for _, setup.Config = range []string{"", p.HelmConfig, p.BuiltinConfig} {
			parsed, err := scheduler.ParseConfig(setup)
			must(t, err)
			expect(t, "the number of warnings under "+name, len(parsed.Warnings), 0)
			expect(t, "whether enqueue runs under "+name, parsed.HasAction("enqueue"), p.CanRun("enqueue"))
		}
	}
	_, err := scheduler.Prepare(cluster.Input{Setup: cluster.Setup{Behavior: "volcano-0.1"}})
	if err == nil || !strings.Contains(err.Error(), "use volcano-1.9 to volcano-1.16") {
		t.Errorf("an unknown behaviour gives %v", err)
	}
}

// Released traces name no behaviour.
func TestNoBehaviorIsVolcano115WithNoDifference(t *testing.T) {
	p, err := profile.Of(cluster.Setup{})
	must(t, err)
	expect(t, "the profile", *p, profile.Profile{
		Name: "volcano-1.15", Release: profile.Release{Minor: 15, Patch: 1},
		Configuration: profile.Configuration{
			HelmConfig: p.HelmConfig, BuiltinConfig: p.BuiltinConfig,
			Lacks: []string{"predicate.ProportionalEnable", "predicate.resources", "predicate.resources."},
		},
	})
}

func TestEveryOptionOfAnInputIsStored(t *testing.T) {
	for _, typ := range []reflect.Type{reflect.TypeFor[cluster.Input](), reflect.TypeFor[cluster.Setup](), reflect.TypeFor[cluster.Safeguards]()} {
		for field := range typ.Fields() {
			if field.Name != "Cluster" && (!field.IsExported() || field.Tag.Get("json") == "-") {
				t.Errorf("%s.%s is not stored", typ, field.Name)
			}
		}
	}
	in := input(t, "", node("n1", "cpu: 1"))
	for _, in.Setup = range []cluster.Setup{
		{}, {Behavior: cluster.Volcano115}, {Behavior: cluster.KubeBatch, Unlimited: true, Safeguards: cluster.Safeguards{FirmBinds: true}},
	} {
		var file bytes.Buffer
		must(t, cluster.WriteSnapshot(&file, in, cluster.Origin{}))
		var header struct {
			Input struct {
				Setup struct{ Behavior cluster.Behavior }
			}
		}
		must(t, json.Unmarshal(file.Bytes(), &header))
		expect(t, "the behaviour that is written", header.Input.Setup.Behavior, prepare(t, in).Profile().Name)
		expect(t, "the setup that is read", parse(t, file.String()).Setup, in.Setup)
	}
}

func TestANameThatNobodyChoseSettlesNoDoubt(t *testing.T) {
	in := input(t, "", node("n1", "cpu: 1"))
	for behavior, doubted := range map[cluster.Behavior]bool{"": true, cluster.Volcano115: false} {
		in.Setup.Behavior = behavior
		var file bytes.Buffer
		must(t, cluster.WriteSnapshot(&file, in, cluster.Origin{Kind: cluster.FromCluster, Version: "v1.12.4"}))
		read, origin, err := cluster.Parse("snapshot", file.Bytes())
		must(t, err)
		aboutRelease := func(d cluster.Doubt) bool { return d.Code == cluster.DoubtRelease }
		expect(t, "the doubt under "+string(behavior), slices.ContainsFunc(origin.DoubtsUnder(read.Setup), aboutRelease), doubted)
	}
}
