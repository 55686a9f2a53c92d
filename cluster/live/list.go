package live

import (
	"context"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

// maxRestarts bounds how often a list begins again because it expired.
const maxRestarts = 3

// Query asks for the objects of one kind.
type Query struct {
	Kind cluster.Kind
	// Namespace and the selectors narrow it, if set.
	Namespace, Fields, Labels string
	// MetadataOnly leaves the rest of each object empty. It is not for a watch.
	MetadataOnly bool
	// Keep returns what is held of an API object, or nil. The default is [cluster.Trim].
	Keep func(cluster.Object) cluster.Object

	// foreign describes a kind that package cluster does not know.
	foreign *cluster.KindInfo
	// operator is set for a described kind, and kinds are then the user's descriptions.
	operator bool
	kinds    custom.Descriptions
	// consistent asks for a list of one moment, from which a watch can go on.
	consistent bool
}

func (q Query) info() cluster.KindInfo {
	if q.foreign != nil {
		return *q.foreign
	}
	info, _ := q.Kind.Info()
	return info
}

// typed reports whether client-go decodes the objects, which then come as protobuf.
// Others are decoded one by one, so that one that a lax schema let in cannot hide the rest.
func (q Query) typed() bool {
	return !q.MetadataOnly && scheme.Scheme.IsVersionRegistered(q.info().GroupVersionResource().GroupVersion())
}

// request begins a GET of the query's objects or, if name is set, of one of them.
func (q Query) request(client *rest.RESTClient, name string) *rest.Request {
	info := q.info()
	root, accept, metadata := "/apis", runtime.ContentTypeJSON, "PartialObjectMetadataList"
	if info.GroupVersionResource().Group == "" {
		root = "/api"
	}
	request := client.Get().AbsPath(root, info.APIVersion).Resource(info.Resource).
		NamespaceIfScoped(q.Namespace, info.Namespaced && q.Namespace != "")
	if name != "" {
		request, metadata = request.Name(name), "PartialObjectMetadata"
	}
	if q.typed() {
		accept = runtime.ContentTypeProtobuf + "," + accept
	} else if q.MetadataOnly {
		accept += ";as=" + metadata + ";g=meta.k8s.io;v=v1," + accept
	}
	return request.SetHeader("Accept", accept)
}

func (q Query) selecting(client *rest.RESTClient, options metav1.ListOptions) *rest.Request {
	options.FieldSelector, options.LabelSelector = q.Fields, q.Labels
	return q.request(client, "").SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// A listing is what is kept of received objects.
type listing struct {
	objects []cluster.Object
	// malformed holds the objects that do not fit their Go type.
	malformed       map[cluster.Key]error
	resourceVersion string
}

// take adds an object that is typed, unstructured or raw JSON.
func (l *listing) take(q Query, received any) {
	var o cluster.Object
	var named metav1.PartialObjectMetadata
	var err error
	switch received := received.(type) {
	case json.RawMessage:
		if o, err = q.decode(received); err != nil {
			_ = json.Unmarshal(received, &named) // The error is of use without a name too.
		}
	case *unstructured.Unstructured:
		named.Namespace, named.Name = received.GetNamespace(), received.GetName()
		o, err = q.convert(received)
	case cluster.Object:
		o = received
		intake.Cap(o)
	}
	if err != nil {
		klog.ErrorS(err, "Ignoring a malformed object", "kind", q.Kind, "object", klog.KObj(&named))
		if l.malformed == nil {
			l.malformed = map[cluster.Key]error{}
		}
		l.malformed[cluster.Key{Kind: q.Kind, Namespace: named.Namespace, Name: named.Name}] = err
		return
	}
	if fault := intake.Fault(o); fault != "" {
		klog.InfoS("An object has a value that cannot be read", "kind", q.Kind, "object", klog.KObj(o), "field", fault)
	}
	switch {
	case q.Keep != nil:
		o = q.Keep(o)
	case !q.operator: // Those come trimmed.
		o = cluster.Trim(o)
	}
	if o != nil {
		l.objects = append(l.objects, o)
	}
}

func (q Query) decode(data []byte) (cluster.Object, error) {
	if q.operator {
		return cluster.DecodeServed(q.kinds, data)
	}
	o := q.info().New()
	return o, intake.JSON(data, o)
}

func (q Query) convert(received *unstructured.Unstructured) (cluster.Object, error) {
	if q.operator {
		data, err := received.MarshalJSON()
		if err != nil {
			return nil, err
		}
		return q.decode(data)
	}
	o := q.info().New()
	return o, intake.Fields(received.Object, o)
}

// List returns the objects that a query finds, less any that are malformed.
func (c *Client) List(ctx context.Context, q Query) ([]cluster.Object, error) {
	found, err := c.list(ctx, q)
	return found.objects, c.failure(err)
}

// Get returns one object, whole.
func (c *Client) Get(ctx context.Context, q Query, name string) (cluster.Object, error) {
	o, result := q.info().New(), q.request(c.rest, name).Do(ctx)
	if q.typed() {
		return o, c.failure(result.Into(o.(runtime.Object)))
	}
	return o, c.failure(decodeJSON(result, o))
}

// list reads page by page and trims as it goes, so that it holds only one page
// of whole objects at a time. It names no resourceVersion: a lagging API
// server's answer could lack the last binds of the previous leader.
func (c *Client) list(ctx context.Context, q Query) (listing, error) {
	var found listing
	options, restarts := metav1.ListOptions{Limit: int64(c.options.PageSize)}, 0
	for {
		before := len(found.objects)
		next, err := c.page(ctx, q, options, &found)
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
			next = status.ErrStatus.Continue
		}
		switch {
		case err == nil:
			c.options.Progress(q.Kind, len(found.objects)-before)
			if next == "" {
				return found, nil
			}
		case options.Continue == "" || !apierrors.IsResourceExpired(err):
			return listing{}, err
		case next != "" && next != options.Continue && !q.consistent:
			// The server offers to go on from a newer state. That is no worse than reading kinds
			// one by one, and a list that outlasts the history would never end otherwise.
		case restarts < maxRestarts:
			found, next, restarts = listing{}, "", restarts+1
		default:
			return listing{}, err
		}
		options.Continue = next
	}
}

// page adds one page to found and returns the token of the next.
func (c *Client) page(ctx context.Context, q Query, options metav1.ListOptions, found *listing) (string, error) {
	result := q.selecting(c.rest, options).Do(ctx)
	if !q.typed() {
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		err := decodeJSON(result, &page)
		for _, item := range page.Items {
			found.take(q, item)
		}
		found.resourceVersion = page.Metadata.ResourceVersion
		return page.Metadata.Continue, err
	}
	page, err := result.Get()
	if err != nil {
		return "", err
	}
	header, err := meta.ListAccessor(page)
	if err != nil {
		return "", err
	}
	found.resourceVersion = header.GetResourceVersion()
	return header.GetContinue(), meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
		found.take(q, item)
		return nil
	})
}

func decodeJSON(result rest.Result, into any) error {
	// Unlike Raw, Error gives the API server's own Status.
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}
