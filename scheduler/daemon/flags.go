package daemon

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// AddFlags registers vc-scheduler's flags, with its defaults, and those of
// the trace and the shadow.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.addTraceFlags(flags)
	o.addSchedulingFlags(flags)
	o.addConnectionFlags(flags)
	o.election.addFlags(flags)
	o.addCompatibilityFlags(flags)
}

func (o *Options) addTraceFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.shadow, "shadow", false, "decide and record beside Volcano, write nothing, and report where it did otherwise")
	flags.DurationVar(&o.shadowGrace, "shadow-grace", time.Minute, "how long Volcano may take to follow a shadow's decision")
	flags.StringVar(&o.traceDir, "trace-dir", defaultTraceDir(), "folder of the trace")
	o.retention.Quantity = resource.MustParse("512Mi")
	flags.Var(&o.retention, "trace-retention", "the `size` that the trace may take; the oldest sessions go first")
	flags.StringVar(&o.traceAddress, "trace-address", fmt.Sprintf("127.0.0.1:%d", remote.DefaultPort),
		"`host:port` that serves the trace, or empty for none; beyond loopback it requires TLS and a Kubernetes token")
	flags.BoolVar(&o.authenticate, "trace-authenticate", false, "require TLS and a token on loopback too, as for a pod on the host's network")
	flags.IntVar(&o.rowLimit, "trace-row-limit", scheduler.DefaultRowLimit, "table rows after which a session is abridged; -1 lifts the limit")
	flags.BoolVar(&o.discreet, "discreet-events", false, "give only a cause's code in events and conditions, without its figures")
	flags.BoolVar(&o.allowUnmodelled, "allow-unmodelled", false, "go on without a plugin, action or flag that is not implemented")
}

func (o *Options) addSchedulingFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.setup.ConfigFile, "scheduler-conf", "", "configuration `file`, read again before each session")
	flags.BoolVar(&o.requireConfig, "disable-default-scheduler-config", false, "exit if --scheduler-conf is not given, rather than use the built-in configuration")
	flags.DurationVar(&o.period, "schedule-period", time.Second, "pause between sessions")
	o.flags.AddTo(flags, &o.setup)
}

func (o *Options) addConnectionFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig `file`; without one, the pod's service account is used")
	flags.StringVar(&o.master, "master", "", "the API server's `URL`, in place of the kubeconfig's")
	flags.Float32Var(&o.qps, "kube-api-qps", 2000, "requests a second, for binds and again for statuses")
	flags.IntVar(&o.burst, "kube-api-burst", 2000, "requests in a burst")
	flags.BoolVar(&o.metrics, "enable-metrics", false, "serve /metrics on --listen-address")
	flags.BoolVar(&o.pprof, "enable-pprof", false, "serve /debug/pprof on --listen-address")
	flags.StringVar(&o.listenAddress, "listen-address", ":8080", "`host:port` of metrics and profiles")
	flags.BoolVar(&o.healthz, "enable-healthz", false, "serve /healthz and /readyz on --healthz-address")
	flags.StringVar(&o.healthzAddress, "healthz-address", ":11251", "`host:port` of the health checks")
	flags.StringVar(&o.certFile, "tls-cert-file", "", "certificate `file` for a trace address beyond loopback")
	flags.StringVar(&o.keyFile, "tls-private-key-file", "", "the certificate's key `file`")
	flags.StringVar(&o.caFile, "ca-cert-file", "", "with this `file` set too, the health checks also use the certificate")
}

func (e *election) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&e.enabled, "leader-elect", true, "schedule only while holding the lease")
	flags.StringVar(&e.namespace, "leader-elect-resource-namespace", "volcano-system", "the lease's namespace")
	// Volcano derives the default before it parses --scheduler-name.
	flags.StringVar(&e.name, "leader-elect-resource-name", "volcano", "the lease's name")
	flags.DurationVar(&e.lease, "leader-elect-lease-duration", 15*time.Second, "how long a silent leader keeps the lease")
	flags.DurationVar(&e.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "how long the leader tries to renew before it stops")
	flags.DurationVar(&e.retryPeriod, "leader-elect-retry-period", 2*time.Second, "pause between attempts to take or renew the lease")
}

// addCompatibilityFlags registers the flags that only need to be accepted, or
// to be refused with a reason. Help leaves them out.
func (o *Options) addCompatibilityFlags(flags *pflag.FlagSet) {
	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVar(&o.election.lock, "leader-elect-resource-lock", "leases", "")
	hidden.StringVar(&o.election.oldNamespace, "lock-object-namespace", "", "")
	hidden.Int32Var(&o.sampling.minimumNodes, "minimum-feasible-nodes", 100, "")
	hidden.Int32Var(&o.sampling.percentage, "percentage-nodes-to-find", 0, "")

	hidden.Int32("minimum-percentage-nodes-to-find", 5, "")
	hidden.String("scheduler-sharding-name", "volcano", "")
	hidden.Duration("resync-period", 0, "")
	hidden.Duration("resource-sync-timeout", time.Minute, "")
	hidden.Uint32("node-worker-threads", 20, "")
	hidden.Int("gate-removal-worker-num", 5, "")
	hidden.Bool("cache-dumper", true, "")
	hidden.String("cache-dump-dir", "/tmp", "")
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}
