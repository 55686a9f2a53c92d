package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

const (
	acceptProtobuf = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// maxRestarts bounds how often a list begins again because it expired.
	maxRestarts = 3
)

// A query asks for the objects of one kind.
type query struct {
	cluster.KindInfo
	// namespace is empty for all.
	namespace      string
	fields, labels string
	// keep turns an API object into what is held of it, or nil.
	keep func(cluster.Object) cluster.Object
}

func queryFor(kind cluster.Kind) query {
	info, _ := kind.Info()
	q := query{KindInfo: info, keep: cluster.Trim}
	if kind == cluster.KindEvent {
		q.fields, q.keep = TellingEvents, func(o cluster.Object) cluster.Object {
			if !IsTelling(o) {
				return nil
			}
			return cluster.Trim(o)
		}
	}
	return q
}

// TellingEvents is a field selector that spares the network the commonest
// events that [IsTelling] would drop. A selector has no "or".
const TellingEvents = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started,reason!=Killing," +
	"reason!=SuccessfulCreate,reason!=SuccessfulDelete,reason!=ScalingReplicaSet,reason!=Completed,reason!=AddedInterface"

// IsTelling reports whether an event may say why something waits. Volcano
// reports a refusal at enqueue in a Normal event of the PodGroup.
func IsTelling(o cluster.Object) bool {
	event, ok := o.(*corev1.Event)
	return ok && (event.Type == corev1.EventTypeWarning || event.InvolvedObject.Kind == cluster.KindPodGroup.Name())
}

func (q query) in(namespace string) query {
	q.namespace = namespace
	return q
}

func (q query) builtIn() bool {
	return scheme.Scheme.IsVersionRegistered(q.GroupVersionResource().GroupVersion())
}

// A listing is the answer to a query.
type listing struct {
	objects []cluster.Object
	// malformed describes the objects that do not fit their Go type.
	malformed []string
}

// list reads page by page and trims as it goes, so that it holds only one page
// of whole objects at a time.
func (c *Client) list(ctx context.Context, q query) (listing, error) {
	var found listing
	token, expiries := "", 0
	for {
		before := len(found.objects)
		next, err := c.page(ctx, q, token, c.options.PageSize, &found)
		if token != "" && apierrors.IsResourceExpired(err) {
			// Going on from a newer state is no worse than reading kinds one
			// by one, and a list that outlasts the history would never end otherwise.
			if next = offeredToken(err); next == "" || next == token {
				found, next = listing{}, ""
				expiries++
			}
			if expiries <= maxRestarts {
				token = next
				continue
			}
		}
		if err != nil {
			return listing{}, err
		}
		if c.options.Progress != nil {
			c.options.Progress(q.Kind, len(found.objects)-before)
		}
		if token = next; token == "" {
			return found, nil
		}
	}
}

func offeredToken(err error) string {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status.ErrStatus.Continue
	}
	return ""
}

// page adds one page to found and returns the token of the next.
func (c *Client) page(ctx context.Context, q query, token string, size int, found *listing) (string, error) {
	request := c.request(q.GroupVersionResource(), q.namespace).Param("limit", strconv.Itoa(size))
	for name, value := range map[string]string{"continue": token, "fieldSelector": q.fields, "labelSelector": q.labels} {
		if value != "" {
			request.Param(name, value)
		}
	}
	if q.builtIn() {
		return builtInPage(request.SetHeader("Accept", acceptProtobuf).Do(ctx), q, found)
	}
	return customPage(request.Do(ctx), q, found)
}

func (c *Client) request(resource schema.GroupVersionResource, namespace string) *rest.Request {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	return c.rest.Get().AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

func builtInPage(result rest.Result, q query, found *listing) (string, error) {
	page, err := result.Get()
	if err != nil {
		return "", err
	}
	header, err := meta.ListAccessor(page)
	if err != nil {
		return "", err
	}
	err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		intake.Cap(item)
		found.add(q.keep(item.(cluster.Object)))
		return nil
	})
	return header.GetContinue(), err
}

// customPage decodes each object apart, so that one that a lax schema let in
// cannot hide all the others.
func customPage(result rest.Result, q query, found *listing) (string, error) {
	var page struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if err := decodeJSON(result, &page); err != nil {
		return "", err
	}
	for _, item := range page.Items {
		o := q.New()
		if err := intake.JSON(item, o); err != nil {
			var named metav1.PartialObjectMetadata
			_ = json.Unmarshal(item, &named) // The message is of use without a name too.
			found.malformed = append(found.malformed, fmt.Sprintf("%s %s was left out: %v.", q.Kind.Name(), cluster.NameOf(&named), err))
			continue
		}
		found.add(q.keep(o))
	}
	return page.Metadata.Continue, nil
}

func decodeJSON[T any](result rest.Result, into *T) error {
	// Unlike Raw, Error gives the API server's own Status.
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

func (l *listing) add(o cluster.Object) {
	if o != nil {
		l.objects = append(l.objects, o)
	}
}
