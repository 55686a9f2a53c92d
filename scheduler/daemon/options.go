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

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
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
	for _, item := range o.setup.NodeSelector {
		refuse(strings.Count(item, ":") != 1, "--node-selector takes KEY:VALUE, not %q", item)
	}
	if o.traceAddress != "" {
		_, _, err := net.SplitHostPort(o.traceAddress)
		refuse(err != nil, "--trace-address takes HOST:PORT, not %q", o.traceAddress)
		refuse(err == nil && !remote.IsLoopback(o.traceAddress) && o.certFile == "",
			"--trace-address %s is not on loopback, which requires --tls-cert-file and --tls-private-key-file", o.traceAddress)
	}
	for _, pair := range o.flags.FeatureGates {
		gate, value, _ := strings.Cut(pair, "=")
		_, err := strconv.ParseBool(value)
		refuse(err != nil && pair != "", "--feature-gates: %s must be true or false", gate)
	}
	if unmodelled := o.unmodelled(); len(unmodelled) > 0 && !o.allowUnmodelled {
		problems = append(problems, notModelledError(unmodelled))
	}
	return errors.Join(problems...)
}

// unmodelled lists the settings under which Volcano would decide otherwise.
func (o *Options) unmodelled() []string {
	return o.flags.Unmodelled(os.Getenv(cluster.MultiSchedulerVariable) == "true")
}

// A notModelledError lists what Volcano would honour and this scheduler cannot.
type notModelledError []string

func (e notModelledError) Error() string {
	return fmt.Sprintf("not implemented: %s; pass --allow-unmodelled to schedule without", strings.Join(e, ", "))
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
