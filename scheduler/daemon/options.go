package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// Options are the scheduler's settings. [Options.AddFlags] sets the defaults.
type Options struct {
	master, kubeconfig string
	qps                float32
	burst              int

	setup           cluster.Setup
	flags           cluster.SchedulerFlags
	period          time.Duration
	requireConfig   bool
	allowUnmodelled bool
	discreet        bool
	sampling        sampling

	election election

	listenAddress, healthzAddress string
	healthz, metrics, pprof       bool
	caFile, certFile, keyFile     string

	shadow       bool
	shadowGrace  time.Duration
	traceDir     string
	traceAddress string
	authenticate bool
	retention    resource.QuantityValue
	rowLimit     int
}

type election struct {
	enabled                             bool
	namespace, oldNamespace, name, lock string
	lease, renewDeadline, retryPeriod   time.Duration
}

// sampling is how many nodes Volcano scores. Here every node is scored, so
// only a shadow reads it, to know when Volcano's choice can be compared.
type sampling struct{ minimumNodes, percentage int32 }

func (s sampling) scoresAll(nodes int) bool {
	return nodes <= int(s.minimumNodes) || s.percentage >= 100
}

// minRetention is far too little for any real cluster; less is a slip, such
// as 500m for 500Mi.
const minRetention = 64 << 10

// defaultTraceDir prefers the one writable volume that the Helm chart mounts:
// it outlasts a restart of the container, and a read-only root file system.
func defaultTraceDir() string {
	return filepath.Join(cmp.Or(os.Getenv("DEBUG_SOCKET_DIR"), os.TempDir()), "vcdebug-trace")
}

func (o *Options) validate() error {
	var problems []error
	refuse := func(wrong bool, format string, values ...any) {
		if wrong {
			problems = append(problems, fmt.Errorf(format, values...))
		}
	}
	refuse(o.period <= 0, "--schedule-period must be positive")
	refuse(o.qps > 0 && o.burst <= 0, "--kube-api-burst must be positive")
	refuse(o.shadowGrace <= 0, "--shadow-grace must be positive")
	refuse(o.traceDir == "", "--trace-dir must name a folder")
	refuse(o.retention.Value() < minRetention, "--trace-retention is %s; give a size of at least 64Ki, such as 512Mi", &o.retention)
	refuse(slices.Contains(o.setup.SchedulerNames, "") || o.setup.DefaultQueue == "", "--scheduler-name and --default-queue cannot be empty")
	refuse(o.elects() && o.election.lock != "leases", "--leader-elect-resource-lock must be leases")
	refuse((o.certFile == "") != (o.keyFile == ""), "--tls-cert-file and --tls-private-key-file go together")
	refuse(o.authenticate && o.certFile == "", "--trace-authenticate requires --tls-cert-file and --tls-private-key-file")
	if o.traceAddress != "" {
		_, _, err := net.SplitHostPort(o.traceAddress)
		refuse(err != nil, "--trace-address takes HOST:PORT, not %q", o.traceAddress)
		refuse(err == nil && !remote.IsLoopback(o.traceAddress) && o.certFile == "",
			"--trace-address %s is not on loopback, which requires --tls-cert-file and --tls-private-key-file", o.traceAddress)
	}
	for _, pair := range o.flags.FeatureGates {
		gate, value, _ := strings.Cut(pair, "=")
		_, err := strconv.ParseBool(strings.TrimSpace(value))
		refuse(err != nil && pair != "", "--feature-gates: %s must be true or false", gate)
	}
	return errors.Join(append(problems, notModelled(o.unmodelled(), o.allowUnmodelled))...)
}

// unmodelled lists the settings under which Volcano would decide otherwise.
func (o *Options) unmodelled() []string {
	return o.flags.Unmodelled(os.Getenv(cluster.MultiSchedulerVariable) == "true")
}

// notModelled refuses what Volcano would honour and this scheduler cannot, unless that is allowed.
func notModelled(names []string, allowed bool) error {
	if len(names) == 0 || allowed {
		return nil
	}
	return fmt.Errorf("not implemented: %s; pass --allow-unmodelled to schedule without", strings.Join(names, ", "))
}

// elects is false for a shadow: holding the lease would stop the real scheduler.
func (o *Options) elects() bool { return o.election.enabled && !o.shadow }

// component is the name under which the scheduler reports events.
func (o *Options) component() string {
	if len(o.setup.SchedulerNames) == 1 {
		return o.setup.SchedulerNames[0]
	}
	return "volcano"
}

// namespace returns the namespace that the scheduler runs in.
func (o *Options) namespace() string {
	mounted, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace") // Absent outside a pod.
	return cmp.Or(os.Getenv("POD_NAMESPACE"), strings.TrimSpace(string(mounted)), o.election.namespace)
}

// AddFlags registers vc-scheduler's flags, with its defaults, and those of
// the trace and the shadow.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.addTraceFlags(flags)
	flags.StringVar(&o.setup.ConfigFile, "scheduler-conf", "", "configuration `file`, read again before each session")
	flags.BoolVar(&o.requireConfig, "disable-default-scheduler-config", false,
		"exit if --scheduler-conf is not given, rather than use the built-in configuration")
	flags.DurationVar(&o.period, "schedule-period", time.Second, "pause between sessions")
	o.flags.AddTo(flags, &o.setup)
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
