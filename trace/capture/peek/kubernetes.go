package peek

import (
	"math/big"
	"reflect"
	"strings"
	"time"

	"gopkg.in/inf.v0"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// isLenient reports whether the process may lack fields of a struct, as it does
// of another version of an API type.
func isLenient(t reflect.Type) bool {
	return strings.HasPrefix(t.PkgPath(), "k8s.io/") || strings.HasPrefix(t.PkgPath(), "volcano.sh/")
}

// neverRead lists the fields that may hold a secret and do not concern scheduling.
var neverRead = map[reflect.Type][]string{
	reflect.TypeFor[metav1.ObjectMeta](): {"ManagedFields"},
	reflect.TypeFor[corev1.PodSpec]():    {"EphemeralContainers"},
	reflect.TypeFor[corev1.Container](): {
		"Command", "Args", "Env", "EnvFrom", "Lifecycle", "LivenessProbe", "ReadinessProbe", "StartupProbe",
	},
}

// instant is a time.Time as that package stores it.
type instant struct {
	Wall uint64
	Ext  int64
}

func (i instant) time() time.Time {
	const nanosecondBits, hasMonotonic = 30, 1 << 63
	seconds, epoch := i.Ext, time.Time{}
	if i.Wall&hasMonotonic != 0 {
		seconds, epoch = int64(i.Wall&^hasMonotonic>>nanosecondBits), time.Date(1885, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Unix(epoch.Unix()+seconds, int64(i.Wall%(1<<nanosecondBits))).UTC()
}

// quantity is a resource.Quantity: a small decimal, or else a large one.
type quantity struct {
	Small struct {
		Value int64
		Scale resource.Scale
	} `peek:"i"`
	Large struct {
		Dec *struct {
			Unscaled struct {
				Neg bool
				Abs []big.Word
			}
			Scale inf.Scale
		}
	} `peek:"d"`
	Format resource.Format
}

func (q quantity) quantity() resource.Quantity {
	if large := q.Large.Dec; large != nil {
		digits := new(big.Int).SetBits(large.Unscaled.Abs)
		if large.Unscaled.Neg {
			digits.Neg(digits)
		}
		return *resource.NewDecimalQuantity(*inf.NewDecBig(digits, large.Scale), q.Format)
	}
	small := resource.NewScaledQuantity(q.Small.Value, q.Small.Scale)
	small.Format = q.Format
	return *small
}
