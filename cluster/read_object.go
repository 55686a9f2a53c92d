package cluster

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/text"
)

// found is one object as a file gave it.
type found struct {
	// object is trimmed, or nil if there is nothing to keep.
	object Object
	line   int
	// generateName stands in for a name that the API server would make up.
	generateName string
	scheduler    *installation
	// annotations are the object's before it was trimmed.
	annotations map[string]string
	// configs holds the keys of a ConfigMap that may be a configuration.
	configs map[string]string
	doubts  []doubt
}

// doubt is a warning. Those with one topic are reported once.
type doubt struct {
	topic   string
	problem *manifest.Error
}

// objectDecoder turns documents into objects, from several goroutines.
type objectDecoder struct {
	replicas replicas
	// checked holds each *PodSpec that has passed validation.
	checked sync.Map
}

func (r *objectDecoder) decode(d *manifest.Document) (found, error) {
	kind := heldAs(d.Type)
	if _, known := kind.Info(); !known {
		return decodeOwner(d)
	}
	if kind == KindPod {
		if pod, annotations := r.replicas.decode(d); pod != nil {
			return r.validate(d, found{object: pod, line: d.Line, annotations: annotations})
		}
	}
	target, finish := blank(d.Type)
	unknown, err := d.Decode(target)
	if err != nil {
		return found{}, err
	}
	whole := finish()
	f := found{
		object: Trim(whole), line: d.Line, generateName: whole.GetGenerateName(),
		scheduler: installationIn(whole), annotations: whole.GetAnnotations(), configs: configsIn(whole),
	}
	if whole.GetName() == "" && f.generateName == "" {
		return found{}, d.Errorf("metadata.name is missing%s", misspelt(unknown))
	}
	if f.doubts, err = judgeUnknown(d, f.object, unknown); err != nil {
		return found{}, err
	}
	if kind == KindConfigMap && len(f.configs) == 0 {
		return found{}, nil
	}
	if pod, ok := f.object.(*Pod); ok && unknown == nil && f.scheduler == nil {
		r.replicas.remember(d, pod)
	}
	return r.validate(d, f)
}

// decodeOwner reads only the metadata of a kind that is not modelled. Faults
// in it are none of our business.
func decodeOwner(d *manifest.Document) (found, error) {
	var other struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            manifest.Ignored  `json:"spec"`
		Status          manifest.Ignored  `json:"status"`
		Data            manifest.Ignored  `json:"data"`
	}
	if _, err := d.Decode(&other); err != nil {
		other.Metadata = metav1.ObjectMeta{}
	}
	if meant, near := meantKind(d.Type); near && other.Metadata.ResourceVersion == "" {
		return found{}, d.Errorf("%s has no such kind; did you mean apiVersion %s, kind %s?",
			d.Type.APIVersion, meant.APIVersion, meant.Kind.Name())
	}
	if strings.ContainsFunc(d.Type.APIVersion+d.Type.Kind, strayInName) {
		return found{}, d.Errorf("no API server has this apiVersion and kind; type them again in plain letters")
	}
	if other.Metadata.Name == "" {
		return found{}, nil
	}
	return found{object: &Owner{TypeMeta: d.Type, ObjectMeta: trimMeta(other.Metadata)}, line: d.Line}, nil
}

// meantKind returns the known kind that an unknown one is a near miss of.
func meantKind(meta metav1.TypeMeta) (KindInfo, bool) {
	kind := strings.ToLower(string(KindFor(meta.APIVersion, meta.Kind)))
	tolerated := 1 + min(len(kind)/12, 1)
	at := slices.IndexFunc(knownKinds, func(info KindInfo) bool {
		return text.Distance(kind, strings.ToLower(string(info.Kind)), tolerated) <= tolerated ||
			meta.Kind == info.Kind.Name() && (meta.APIVersion == "v1" ||
				strings.Contains(meta.APIVersion, "volcano") && strings.Contains(info.APIVersion, "volcano"))
	})
	if at < 0 {
		return KindInfo{}, false
	}
	return knownKinds[at], true
}

// confusions are fields of one kind that people write into another.
var confusions = map[Kind]map[string]string{
	KindPodGroup:   {"spec.minAvailable": "minMember"},
	KindVolcanoJob: {"spec.minMember": "minAvailable", "spec.queueName": "queue"},
	KindQueue:      {"spec.capacity": "capability"},
}

// judgeUnknown refuses a hand-written object with a misspelt field. An API
// server's unknown fields are those of a newer version, and pass in silence.
func judgeUnknown(d *manifest.Document, o Object, unknown []manifest.Unknown) ([]doubt, error) {
	var doubts []doubt
	kind := KindOf(o)
	for _, field := range unknown {
		if meant, confused := confusions[kind][field.Path]; confused {
			field.Meant = meant
		}
		complain := func(format string, args ...any) *manifest.Error {
			return d.About(&manifest.Error{Line: field.Line, Err: fmt.Errorf("%s: "+format, append([]any{field.Path}, args...)...)})
		}
		topic := string(kind) + field.Path
		switch {
		case kind == KindBatchJob && field.Path == "spec.tasks":
			return nil, complain("only a Volcano Job has tasks; its apiVersion is batch.volcano.sh/v1alpha1")
		case field.Meant != "" && HandWritten(o):
			return nil, complain("no such field; did you mean %q?", field.Meant)
		case field.Meant != "" && !strings.HasPrefix(field.Path, "status."):
			doubts = append(doubts, doubt{topic, complain("ignored an unknown field; did you mean %q?", field.Meant)})
		case HandWritten(o) && !kind.addOn():
			doubts = append(doubts, doubt{topic, complain("ignored an unknown field")})
		}
	}
	return doubts, nil
}

func misspelt(unknown []manifest.Unknown) string {
	for _, field := range unknown {
		if field.Meant != "" {
			return fmt.Sprintf("; is %s meant as %q?", field.Path, field.Meant)
		}
	}
	return ""
}
