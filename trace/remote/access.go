package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
)

// accessPath is the non-resource URL that RBAC must let a reader get, when
// the trace is served beyond loopback.
const accessPath = "/vcdebug/trace"

const (
	// verdictLifetime spares the API server two reviews for every range read.
	verdictLifetime = 10 * time.Second
	maxVerdicts     = 1024
)

// IsLoopback reports whether a host, with or without a port, can only be
// this machine.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

// LoopbackOnly refuses requests addressed to another host. A web page could
// otherwise read a forwarded port by pointing its own name at 127.0.0.1.
func LoopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsLoopback(r.Host) {
			http.Error(w, "the trace is served to localhost only", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Authorized admits the bearers of tokens that the API server accepts and
// allows to get accessPath.
func Authorized(next http.Handler, client kubernetes.Interface) http.Handler {
	verdicts := cache.NewLRUExpireCache(maxVerdicts)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !found || token == "" {
			verdict{http.StatusUnauthorized, "a Kubernetes bearer token is required"}.refuse(w)
			return
		}
		key := sha256.Sum256([]byte(token))
		cached, _ := verdicts.Get(key)
		v, known := cached.(verdict)
		if !known {
			v = review(r.Context(), client, token)
			if v.status != http.StatusServiceUnavailable {
				verdicts.Add(key, v, verdictLifetime)
			}
		}
		if v.status != http.StatusOK {
			v.refuse(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type verdict struct {
	status  int
	message string
}

func (v verdict) refuse(w http.ResponseWriter) {
	if v.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, v.message, v.status)
}

func review(ctx context.Context, client kubernetes.Interface, token string) verdict {
	identity, err := client.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return verdict{http.StatusServiceUnavailable, "the scheduler cannot check tokens: " + err.Error()}
	}
	if !identity.Status.Authenticated {
		return verdict{http.StatusUnauthorized, "the API server does not accept this token"}
	}
	user := identity.Status.User
	access, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, accessReview(user), metav1.CreateOptions{})
	if err != nil {
		return verdict{http.StatusServiceUnavailable, "the scheduler cannot check rights: " + err.Error()}
	}
	if !access.Status.Allowed {
		return verdict{http.StatusForbidden, fmt.Sprintf("%s may not get the non-resource URL %s", user.Username, accessPath)}
	}
	return verdict{status: http.StatusOK}
}

func accessReview(user authenticationv1.UserInfo) *authorizationv1.SubjectAccessReview {
	extra := make(map[string]authorizationv1.ExtraValue, len(user.Extra))
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	return &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: accessPath},
	}}
}
