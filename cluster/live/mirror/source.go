package mirror

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

const pageSize = 500

// A source lists and watches one kind: built-in ones as protobuf.
type source struct {
	*cache.ListWatch
	Subject
	info   cluster.KindInfo
	listed listing
}

// A listing is what is kept of received objects.
type listing struct {
	objects   []cluster.Object
	malformed []cluster.Key
}

func newSource(config *rest.Config, subject Subject) (*source, error) {
	info, known := subject.Kind.Info()
	if !known {
		return nil, fmt.Errorf("cannot watch the unknown kind %s", subject.Kind)
	}
	connect := customResources
	if scheme.Scheme.IsVersionRegistered(info.GroupVersionResource().GroupVersion()) {
		connect = builtinResources
	}
	api, err := connect(config, info, subject)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", info.Resource, err)
	}
	s := &source{Subject: subject, info: info}
	s.ListWatch = &cache.ListWatch{
		WatchFuncWithContext: api.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return s.list(ctx, api)
		},
	}
	return s, nil
}

func builtinResources(config *rest.Config, info cluster.KindInfo, subject Subject) (*cache.ListWatch, error) {
	config = rest.CopyConfig(config)
	config.GroupVersion = new(info.GroupVersionResource().GroupVersion())
	config.APIPath = dynamic.LegacyAPIPathResolverFunc(config.GroupVersion.WithKind(""))
	config.ContentType = runtime.ContentTypeProtobuf
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	narrow := func(options *metav1.ListOptions) { options.FieldSelector = subject.Fields }
	return cache.NewFilteredListWatchFromClient(client, info.Resource, subject.Namespace, narrow), nil
}

// customResources leaves objects untyped, so that one which does not fit its
// Go type cannot fail the whole list.
func customResources(config *rest.Config, info cluster.KindInfo, subject Subject) (*cache.ListWatch, error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	resource := client.Resource(info.GroupVersionResource()).Namespace(subject.Namespace)
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = subject.Fields
			return resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = subject.Fields
			return resource.Watch(ctx, options)
		},
	}, nil
}

// IsWatchListSemanticsUnSupported keeps the reflector from streaming the
// first list into a store of its own.
func (*source) IsWatchListSemanticsUnSupported() bool { return true }

// list keeps the trimmed objects for takeListed, so that only one page is
// ever held whole. It names no resourceVersion: a lagging API server's answer
// could lack the last binds of the previous leader.
func (s *source) list(ctx context.Context, api *cache.ListWatch) (runtime.Object, error) {
	var found listing
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := api.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		header, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		err = meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			s.take(item, &found)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if options.Continue = header.GetContinue(); options.Continue == "" {
			s.listed = found
			return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: header.GetResourceVersion()}}, nil
		}
	}
}

func (s *source) takeListed() listing {
	listed := s.listed
	s.listed = listing{}
	return listed
}

// take adds what is kept of a received object to found.
func (s *source) take(received any, found *listing) {
	o := received.(cluster.Object)
	if untyped, ok := received.(*unstructured.Unstructured); ok {
		o = s.info.New()
		if err := intake.Fields(untyped.Object, o); err != nil {
			klog.ErrorS(err, "Ignoring a malformed object", "kind", s.Kind, "object", klog.KObj(untyped))
			found.malformed = append(found.malformed, cluster.Key{Kind: s.Kind, Namespace: untyped.GetNamespace(), Name: untyped.GetName()})
			return
		}
		if fault := intake.Fault(o); fault != "" {
			klog.InfoS("An object has a value that cannot be read", "kind", s.Kind, "object", klog.KObj(o), "field", fault)
		}
	} else {
		intake.Cap(o)
	}
	if s.Keep != nil && !s.Keep(o) {
		return
	}
	trim := s.Trim
	if trim == nil {
		trim = cluster.Trim
	}
	found.objects = append(found.objects, trim(o))
}
