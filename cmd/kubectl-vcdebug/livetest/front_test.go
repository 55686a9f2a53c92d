package livetest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
)

// inFront returns the kubeconfig of a server that stands before the API server,
// to watch or disturb what passes.
func inFront(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)) string {
	t.Helper()
	target, err := url.Parse(cp.Admin.Config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy.Transport, err = rest.TransportFor(cp.Admin.Config)
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	t.Cleanup(server.Close)
	return kubeconfigFor(t, "{server: '"+server.URL+"'}", "{}")
}

// kubeconfigFor writes a kubeconfig whose one context is called prod.
func kubeconfigFor(t *testing.T, server, user string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, []byte(`
apiVersion: v1
kind: Config
current-context: prod
contexts: [{name: prod, context: {cluster: prod, user: prod}}]
clusters: [{name: prod, cluster: `+server+`}]
users: [{name: prod, user: `+user+`}]
`), 0o600))
	return path
}
