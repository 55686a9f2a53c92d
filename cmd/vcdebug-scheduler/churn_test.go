package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/trace"
)

// BenchmarkShadowOfVolcano counts how often a shadow and stock Volcano agree
// on 300 nodes, as jobs come and go until the cluster is far oversubscribed.
// The control's shadow has another configuration, which it must notice.
func BenchmarkShadowOfVolcano(b *testing.B) {
	controlplane.NeedVolcano(b, controlplane.VolcanoScheduler)
	other := strings.NewReplacer("name: proportion", "name: pdb", "name: binpack", "name: cdp").Replace(evictingConfig)
	for _, c := range []struct{ name, sampling, config string }{
		{"sampled", "0", evictingConfig}, {"all-nodes", "100", evictingConfig}, {"control", "100", other},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, sampling := newRig(b), "--percentage-nodes-to-find="+c.sampling
			r.addPools()
			volcano, err := r.cp.StartVolcanoScheduler(evictingConfig, sampling)
			r.check(err)
			b.Cleanup(volcano.Kill)
			p := r.newShadow(sampling, "--schedule-period=1s", "--shadow-grace=20s").configure(c.config)
			// With -artifacts, the trace is kept for looking into a difference.
			p.volume = b.ArtifactDir()
			p.start()
			p.churn()
			p.pass(25)
			b.ReportMetric(0, "ns/op")
			for _, decision := range []string{"admit", "bind", "evict", "node"} {
				for _, verdict := range []string{"agreed", "chance", "differed"} {
					b.ReportMetric(p.metric(comparisons(decision, verdict)), decision+"-"+verdict)
				}
			}
			b.ReportMetric(p.metric(comparisons("node", "unjudged")), "node-unjudged")
			p.finish()
			b.Log(strings.Join(p.notes(trace.NoteShadow), "\n"))
		})
	}
}

func (r *rig) addPools() {
	for pool, cpus := range map[string]int{"small": 4, "medium": 8, "large": 16} {
		names := make([]string, 100)
		for i := range names {
			names[i] = fmt.Sprint(pool, "-", i)
		}
		r.addNodes(cpus, names...)
	}
	r.apply(queue("research", ""), queue("capped", "capability: {cpu: 400}"), priorityClass("high", 100))
}

// churn submits one job in some sessions and several in others.
func (p *replica) churn() {
	random := rand.New(rand.NewPCG(1, 1))
	var submitted []string
	for wave := range 40 {
		var manifests []string
		for i := range 1 + wave%2*random.IntN(9) {
			g := randomGang(random, fmt.Sprintf("job%02d%c", wave, 'a'+i), wave)
			demand := fmt.Sprintf("spec: {minResources: {cpu: %d}, minMember", g.minimum*g.cpus)
			manifests, submitted = append(manifests, strings.Replace(g.yaml(), "spec: {minMember", demand, 1)), append(submitted, g.name)
		}
		p.apply(strings.Join(manifests, "---"))
		if wave%4 == 1 {
			p.deleteJob(submitted[0])
			submitted = submitted[1:]
		}
		// A lone job has its scores compared if the nodes have been left alone.
		p.pass(float64(2 + wave%2*4))
	}
}

func randomGang(random *rand.Rand, name string, wave int) gang {
	g := gang{name: name, pods: 2 + random.IntN(14), cpus: 1 << random.IntN(5), queue: []string{"default", "capped", "research"}[random.IntN(2+wave/25)]}
	g.minimum = g.pods - random.IntN(2)*random.IntN(g.pods)
	if wave > 20 && random.IntN(4) == 0 {
		g.priority = "high"
	}
	if random.IntN(8) == 0 {
		g.spec = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {job: " + name + "}}}]}}"
	}
	return g
}
