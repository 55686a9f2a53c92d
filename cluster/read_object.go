package cluster

import (
	"fmt"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// found is one object as a file gave it.
type found struct {
	// object is trimmed, or nil if there is nothing to keep.
	object Object
	// generateName stands in for a name that the API server would make up.
	generateName string
	scheduler    *installation
	// annotations are the object's before it was trimmed.
	annotations map[string]string
	// configs holds the keys of a ConfigMap that may be a configuration.
	configs map[string]string
	remarks []remark
	pods    podMaking
}

// A remark is a warning about a field. Those with one topic are reported once.
type remark struct {
	code    WarningCode
	topic   string
	problem *manifest.Error
}

// objectDecoder turns documents into objects, from several goroutines.
type objectDecoder struct {
	kinds    custom.Descriptions
	replicas replicas
	// checked holds each *PodSpec that has passed validation.
	checked sync.Map
}

func (r *objectDecoder) decode(d *manifest.Document, inSnapshot bool) (found, error) {
	kind := heldAs(d.Type)
	if _, known := kind.Info(); !known {
		return r.decodeCustom(d, inSnapshot)
	}
	if kind == KindPod {
		if pod, annotations := r.replicas.decode(d); pod != nil {
			return r.validate(d, found{object: pod, annotations: annotations})
		}
	}
	target := blank(d.Type)
	unknown, err := d.Decode(target)
	if err != nil {
		return found{}, err
	}
	whole := converted(target)
	f := found{
		object: Trim(whole), generateName: whole.GetGenerateName(),
		scheduler: installationIn(whole), annotations: whole.GetAnnotations(), configs: configsIn(whole),
	}
	if whole.GetName() == "" && f.generateName == "" {
		return found{}, d.Errorf("metadata.name is missing%s", misspelt(unknown))
	}
	if f.remarks, err = judgeUnknown(d, f.object, unknown); err != nil {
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

// meantKind returns the known kind that an unknown one is a near miss of.
func meantKind(meta metav1.TypeMeta) (KindInfo, bool) {
	kind := strings.ToLower(string(KindFor(meta.APIVersion, meta.Kind)))
	tolerated := 1 + min(len(kind)/12, 1)
	return lists.Find(knownKinds, func(info KindInfo) bool {
		return text.Distance(kind, strings.ToLower(string(info.Kind)), tolerated) <= tolerated ||
			meta.Kind == info.Kind.Name() && (meta.APIVersion == "v1" ||
				strings.Contains(meta.APIVersion, "volcano") && strings.Contains(info.APIVersion, "volcano"))
	})
}

// confusions are fields of one kind that people write into another.
var confusions = map[Kind]map[string]string{
	KindPodGroup:   {"spec.minAvailable": "minMember"},
	KindVolcanoJob: {"spec.minMember": "minAvailable", "spec.queueName": "queue"},
	KindQueue:      {"spec.capacity": "capability"},
}

// judgeUnknown refuses a hand-written object with a misspelt field. An API
// server's unknown fields are those of a newer version, and pass in silence.
func judgeUnknown(d *manifest.Document, o Object, unknown []manifest.Unknown) ([]remark, error) {
	var remarks []remark
	kind := KindOf(o)
	for _, field := range unknown {
		if meant, confused := confusions[kind][field.Path]; confused {
			field.Meant = meant
		}
		complain := func(message string) *manifest.Error { return d.ErrorOn(field.Line, field.Path+": "+message) }
		guess := fmt.Sprintf("; did you mean %q?", field.Meant)
		topic := string(kind) + field.Path
		switch {
		case kind == KindBatchJob && field.Path == "spec.tasks":
			return nil, complain("only a Volcano Job has tasks; its apiVersion is batch.volcano.sh/v1alpha1")
		case field.Meant != "" && HandWritten(o):
			return nil, complain("no such field" + guess)
		case field.Meant != "" && !strings.HasPrefix(field.Path, "status."):
			remarks = append(remarks, remark{WarnUnknownField, topic, complain("ignored an unknown field" + guess)})
		case HandWritten(o) && !kind.addOn():
			remarks = append(remarks, remark{WarnUnknownField, topic, complain("ignored an unknown field")})
		}
	}
	return remarks, nil
}

func misspelt(unknown []manifest.Unknown) string {
	for _, field := range unknown {
		if field.Meant != "" {
			return fmt.Sprintf("; is %s meant as %q?", field.Path, field.Meant)
		}
	}
	return ""
}
