package livetest

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cmd/kubectl-vcdebug/cli"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/terminal"
)

const (
	plugin     = "kubectl-vcdebug"
	dumpsQuota = "dump/quota.yaml"
)

// cp is shared by the tests, which therefore run one at a time.
var cp *controlplane.ControlPlane

func TestMain(m *testing.M) {
	testscript.Main(withControlPlane{m}, map[string]func(){plugin: func() { os.Exit(cli.Main()) }})
}

type withControlPlane struct{ *testing.M }

func (m withControlPlane) Run() int {
	flag.Parse()
	if testing.Short() {
		return 0 // Every test here needs an API server.
	}
	var err error
	// Without the watch cache every list sees what was just loaded, and its
	// continue tokens expire when etcd is compacted.
	options := controlplane.Options{APIServerFlags: []string{"--watch-cache=false"}}
	if cp, err = controlplane.Start(context.Background(), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer cp.Stop()
	return m.M.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, manifests ...string) {
	t.Helper()
	must(t, cp.Apply(t.Context(), "---\n"+strings.Join(manifests, "\n---\n")))
}

// restore replaces all that the cluster holds.
func restore(t *testing.T, objects *cluster.Cluster) {
	t.Helper()
	must(t, cp.Reset(t.Context()))
	must(t, cp.Load(t.Context(), objects))
}

// restoreDump makes the cluster the one of the dump, with a scheduler that runs.
func restoreDump(t *testing.T) {
	t.Helper()
	in, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump, dumpsQuota)
	must(t, err)
	restore(t, in.Cluster)
	apply(t, stockScheduler.manifest())
}

// A schedulerDeployment is a Deployment like the one that Volcano's chart installs.
type schedulerDeployment struct {
	namespace, name, image, configMap string
	args                              []string
	replicas, ready                   int
}

var stockScheduler = schedulerDeployment{
	namespace: "volcano-system", name: "volcano-scheduler", image: "docker.io/volcanosh/vc-scheduler:v1.15.1",
	configMap: "volcano-scheduler-configmap", replicas: 1, ready: 1,
}

var ourScheduler = func() schedulerDeployment {
	d := stockScheduler
	d.image = "registry.example/vcdebug-scheduler:v0.1.0"
	return d
}()

func (d schedulerDeployment) manifest() string {
	args, _ := json.Marshal(append([]string{"--logtostderr", "--scheduler-conf=/volcano.scheduler/volcano-scheduler.conf", "-v=3", "2>&1"}, d.args...))
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  replicas: %[3]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      nodeName: master
      containers:
      - name: scheduler
        image: %[5]s
        args: %[6]s
        volumeMounts: [{name: config, mountPath: /volcano.scheduler}]
      volumes: [{name: config, configMap: {name: %[7]s}}]
status: {replicas: %[3]d, readyReplicas: %[4]d}
`, d.name, d.namespace, d.replicas, d.ready, d.image, args, d.configMap)
}

func (d schedulerDeployment) configuration(config string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s}, data: {%s: %q}}",
		d.configMap, d.namespace, cluster.ConfigKey, config)
}

// newUser returns a user who is bound to the given roles: "ROLE" is a
// ClusterRole everywhere, "NAMESPACE/ROLE" one in a namespace, and
// "NAMESPACE/Role/ROLE" a Role. The shipped roles exist.
func newUser(t *testing.T, roles ...string) *controlplane.User {
	t.Helper()
	shipped, err := os.ReadFile("../../../deploy/reader.yaml")
	must(t, err)
	apply(t, string(shipped))
	name := strings.ToLower(strings.ReplaceAll(strings.Join(append([]string{t.Name()}, roles...), "-"), "/", "-"))
	user, err := cp.User(name)
	must(t, err)
	for i, role := range roles {
		parts := strings.Split(role, "/")
		binding, namespace, kind := "ClusterRoleBinding", "", "ClusterRole"
		if len(parts) > 1 {
			binding, namespace = "RoleBinding", parts[0]
		}
		if len(parts) > 2 {
			kind = parts[1]
		}
		apply(t, fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s-%d, namespace: %q},
			subjects: [{kind: User, name: %[2]s}], roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[5]s, name: %[6]s}}`,
			binding, name, i, namespace, kind, parts[len(parts)-1]))
		awaitBinding(t, name, namespace, fmt.Sprintf("%s-%d", name, i), kind == "Role")
	}
	return user
}

// awaitBinding waits for the authorizer, which learns of bindings by a watch.
func awaitBinding(t *testing.T, user, namespace, binding string, toTraces bool) {
	t.Helper()
	action := &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Resource: "pods"}
	if toTraces {
		action.Verb, action.Subresource = "create", "portforward"
	}
	controlplane.Eventually(t, binding+" is in force", func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: action}}
		review, err := cp.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return errors.New("it is not")
		}
		return err
	})
}

// An outcome is how a run of the plugin ended.
type outcome struct {
	stdout, stderr string
	status         int
}

func run(t *testing.T, kubeconfig string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(t.Context(), plugin, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBERNETES_SERVICE_HOST=")
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// succeed returns what a run that must succeed prints.
func succeed(t *testing.T, kubeconfig string, args ...string) string {
	t.Helper()
	out := run(t, kubeconfig, args...)
	if out.status != 0 {
		t.Fatalf("%s: status %d\n%s", strings.Join(args, " "), out.status, out.stderr)
	}
	return out.stdout
}

// snapshot returns what the plugin reads of the cluster.
func snapshot(t *testing.T, kubeconfig string, args ...string) (cluster.Input, cluster.Origin) {
	t.Helper()
	in, origin, err := cluster.Parse("snapshot", []byte(succeed(t, kubeconfig, append([]string{"snapshot", "-"}, args...)...)))
	must(t, err)
	return in, origin
}

// wantText looks for each part, however the text was wrapped.
func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(terminal.Unwrapped(text), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// wantWarnings expects one warning for each part, in order, and no other.
func wantWarnings(t *testing.T, origin cluster.Origin, parts ...string) {
	t.Helper()
	if len(origin.WarningTexts) != len(parts) {
		t.Fatalf("warnings = %q, want %q", origin.WarningTexts, parts)
	}
	for i, part := range parts {
		wantText(t, origin.WarningTexts[i], part)
	}
}
