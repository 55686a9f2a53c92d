package cluster_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

const plainConfig = `actions:   "enqueue, allocate"
tiers:
  - plugins:
      - {name: gang, enablePreemptable: false}
      - name: binpack
        arguments:
          binpack.resources: nvidia.com/gpu, example.com/foo
          binpack.resources.nvidia.com/gpu: 2
`

// Each of these hides the word CANARY, or the number 271828, in a configuration.
var configsWithSecrets = map[string]string{
	"comment":            plainConfig + "# http://u:CANARY@host\n",
	"comment in a list":  "tiers: [ # CANARY\n ]\n",
	"only a comment":     "# CANARY",
	"user in a URL":      plainConfig + "metrics: {address: 'http://u:CANARY@host'}\n",
	"path of a URL":      plainConfig + "metrics: {address: 'http://host/CANARY'}\n",
	"query of a URL":     plainConfig + "metrics: {address: 'http://host?key=CANARY'}\n",
	"URL cut at a comma": plainConfig + "metrics: {address: http://u:a,CANARY@host}\n",
	"metrics":            plainConfig + "metrics: {authorization: Bearer CANARY, elasticsearch.password: 271828}\n",
	"unknown key":        plainConfig + "other: {nested: [CANARY], CANARY: 1}\n",
	"missing space":      plainConfig + "metrics: {password:CANARY}\n",
	"known plugin":       plainConfig + "          key: CANARY\n          binpack.cpu: CANARY\n",
	"key with a prefix":  plainConfig + "          binpack.resources.a:CANARY: 2\n",
	"extender":           plainConfig + "      - {name: extender, arguments: {extender.apiKey: CANARY}}\n",
	"beside arguments":   plainConfig + "      - {name: drf, token: CANARY}\n",
	"run into a name":    plainConfig + "      - name: drf\n          CANARY\n",
	"action":             plainConfig + "configurations: [{name: allocate, arguments: {key: CANARY}}]\n",
	"alias":              plainConfig + "x: &x {key: CANARY}\nmetrics: {<<: *x}\n",
	"anchor":             plainConfig + "password: &CANARY\n",
	"tag":                plainConfig + "password: !CANARY\n",
	"block":              plainConfig + "key: |\n  CANARY\n",
	"second document":    plainConfig + "---\nkey: CANARY\n",
	"no YAML":            plainConfig + "key: *CANARY\n",
	"no mapping":         "CANARY",
}

func TestTrimConfigLeavesSecretsOut(t *testing.T) {
	for name, config := range configsWithSecrets {
		trimmed := cluster.TrimConfig(config)
		if strings.Contains(trimmed, "CANARY") || strings.Contains(trimmed, "271828") {
			t.Errorf("%s: the secret is in\n%s", name, trimmed)
		}
		if !cluster.ConfigIsWhole(config) || cluster.ConfigIsWhole(trimmed) {
			t.Errorf("%s: only the original is whole, not\n%s", name, trimmed)
		}
	}
}

func TestTrimConfigKeepsAPlainText(t *testing.T) {
	for _, config := range []string{"", "\n", plainConfig, plainConfig + "metrics: {address: 'http://prometheus:9090'}\n"} {
		if got := cluster.TrimConfig(config); got != config || !cluster.ConfigIsWhole(got) {
			t.Errorf("%q became %q", config, got)
		}
	}
}

func TestMaskedConfigIsNotWhole(t *testing.T) {
	if cluster.ConfigIsWhole(plainConfig + "metrics:\n  address: '***'\n") {
		t.Error("a masked configuration passes for whole")
	}
}

func FuzzTrimConfigIsIdempotent(f *testing.F) {
	for _, config := range configsWithSecrets {
		f.Add(config)
	}
	f.Fuzz(func(t *testing.T, config string) {
		once := cluster.TrimConfig(config)
		if twice := cluster.TrimConfig(once); twice != once {
			t.Errorf("%q became %q, and then %q", config, once, twice)
		}
	})
}
