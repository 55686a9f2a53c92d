package livetest

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

// wantFailure expects a short error and nothing else.
func wantFailure(t *testing.T, out outcome, parts ...string) {
	t.Helper()
	if out.status != 1 || out.stdout != "" || !strings.HasPrefix(out.stderr, "error: ") || strings.Count(out.stderr, "\n") > 2 {
		t.Errorf("status %d, stdout %q, stderr:\n%s", out.status, out.stdout, out.stderr)
	}
	wantText(t, out.stderr, parts...)
}

func trustedServer() string {
	return fmt.Sprintf("{server: '%s', certificate-authority-data: %s}", cp.Admin.Config.Host, base64.StdEncoding.EncodeToString(cp.Admin.Config.CAData))
}

func TestClusterCannotBeRead(t *testing.T) {
	restore(t, cluster.New())
	// It accepts connections, and never answers.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	const token = "{token: unknown}"
	for name, test := range map[string]struct {
		kubeconfig string
		args       []string
		want       []string
	}{
		"nothing listens": {
			kubeconfig: kubeconfigFor(t, "{server: 'https://"+controlplane.FreeAddress()+"'}", token),
			want:       []string{`cannot reach the cluster of context "prod"`, "refused"},
		},
		"no answer": {
			kubeconfig: kubeconfigFor(t, "{server: 'https://"+silent.Addr().String()+"'}", token),
			args:       []string{"--request-timeout=200ms"}, want: []string{"cannot reach", "no answer in 200ms"},
		},
		"an unknown authority":   {kubeconfig: kubeconfigFor(t, "{server: '"+cp.Admin.Config.Host+"'}", token), want: []string{"cannot trust"}},
		"an expired login":       {kubeconfig: kubeconfigFor(t, trustedServer(), token), want: []string{"does not accept your credentials"}},
		"an unknown context":     {kubeconfig: cp.Admin.Kubeconfig, args: []string{"--context=other"}, want: []string{`"other" does not exist`}},
		"no rights at all":       {kubeconfig: newUser(t).Kubeconfig, want: []string{`neither pods nor PodGroups in namespace "default"`, "vcdebug-reader"}},
		"no recorded sessions":   {kubeconfig: cp.Admin.Kubeconfig, args: []string{"--session=3"}, want: []string{"no vcdebug-scheduler was found"}},
		"no scheduler so called": {kubeconfig: cp.Admin.Kubeconfig, args: []string{"--scheduler=x"}, want: []string{`no scheduler "x"; found: none`}},
		"a gateway in trouble": {
			kubeconfig: inFront(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) }),
			want:       []string{"answered 502 Bad Gateway"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantFailure(t, run(t, test.kubeconfig, append([]string{"snapshot", "-"}, test.args...)...), test.want...)
		})
	}
}

func TestClusterWithoutVolcano(t *testing.T) {
	bare := controlplane.NewWith(t, controlplane.Options{NoCRDs: true})
	stranger, err := bare.User("stranger")
	must(t, err)
	for _, user := range []*controlplane.User{bare.Admin, stranger} {
		wantFailure(t, run(t, user.Kubeconfig, "snapshot", "-"), `no Volcano is installed in the cluster of context "test"`, "--context")
	}
}

func TestKubectlsWaysToLogIn(t *testing.T) {
	restoreDump(t)
	reader := newUser(t, "vcdebug-reader")

	t.Run("an exec plugin", func(t *testing.T) {
		credential := filepath.Join(t.TempDir(), "credential")
		must(t, os.WriteFile(credential, fmt.Appendf(nil, `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
			"status": {"clientCertificateData": %q, "clientKeyData": %q}}`, reader.Config.CertData, reader.Config.KeyData), 0o600))
		login := "{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: cat, args: ['" + credential + "']}}"
		_, origin := snapshot(t, kubeconfigFor(t, trustedServer(), login))
		wantWarnings(t, origin)
	})

	t.Run("--kubeconfig and --as", func(t *testing.T) {
		other := kubeconfigFor(t, trustedServer(), "{token: unknown}")
		_, origin := snapshot(t, other, "--kubeconfig", cp.Admin.Kubeconfig, "--as", reader.Name)
		wantWarnings(t, origin)
		wantFailure(t, run(t, cp.Admin.Kubeconfig, "snapshot", "-", "--as", "nobody"), "you may list neither")
	})
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	restoreDump(t)
	var requests atomic.Int32
	_, origin := snapshot(t, inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if requests.Add(1) > 2 {
			apiServer.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	wantWarnings(t, origin)
}
