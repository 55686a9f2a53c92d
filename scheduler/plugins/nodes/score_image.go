package nodes

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/session"
)

// Below the first size, having a pod's images is worth nothing; the second,
// for each container, earns the full score.
const (
	smallImages = 23 << 20
	largeImage  = 1000 << 20
)

// image holds an image's size on each node that has it.
type image struct {
	sizes []int64
	// seenOn counts, for each of those nodes, it and those before it by name.
	seenOn []int
	nodes  int
}

func (v *view) image(name string) *image {
	if strings.LastIndexByte(name, ':') <= strings.LastIndexByte(name, '/') {
		name += ":latest"
	}
	if known := v.images[name]; known != nil {
		return known
	}
	found := &image{}
	for _, n := range v.s.Nodes {
		images := n.Object.Status.Images
		if at := slices.IndexFunc(images, func(i corev1.ContainerImage) bool { return slices.Contains(i.Names, name) }); at >= 0 {
			found.nodes++
			if found.sizes == nil {
				found.sizes, found.seenOn = make([]int64, len(v.s.Nodes)), make([]int, len(v.s.Nodes))
			}
			found.sizes[n.ID], found.seenOn[n.ID] = images[at].SizeBytes, found.nodes
		}
	}
	v.images[name] = found
	return found
}

// cachedImages returns the images of those containers whose image some node has.
func (v *view) cachedImages(lists ...[]corev1.Container) (images []*image) {
	for _, containers := range lists {
		for i := range containers {
			if found := v.image(containers[i].Image); found.nodes > 0 {
				images = append(images, found)
			}
		}
	}
	return images
}

// imageScore discounts an image that few nodes have, lest they get every pod.
// Volcano counts those nodes as each one reaches its cache, which at start-up is by name
// (cache/cache.go, createImageStateSummary).
func (v *view) imageScore(t *session.Task) session.Scorer {
	spec := t.Pod.Spec
	images, large := v.cachedImages(spec.InitContainers, spec.Containers), int64(len(spec.InitContainers)+len(spec.Containers))*largeImage
	switch {
	case len(images) == 0:
		return nil
	case v.s.Profile.NoImageScore:
		return constant{0, "this release sees no node's images"}
	}
	return &imageScorer{images, large, float64(len(v.s.Nodes))}
}

type imageScorer struct {
	images []*image
	large  int64
	nodes  float64
}

func (s *imageScorer) Equal(other session.Scorer) bool {
	like, ok := other.(*imageScorer)
	return ok && like.large == s.large && slices.Equal(like.images, s.images)
}

func (s *imageScorer) Score(n *session.Node) float64 {
	var sum int64
	for _, each := range s.images {
		sum += int64(float64(each.sizes[n.ID]) * (float64(each.seenOn[n.ID]) / s.nodes))
	}
	return float64(partOf(100, min(max(sum, smallImages), s.large)-smallImages, s.large-smallImages))
}
