package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Amount writes cores, bytes or devices of the named resource as Kubernetes
// would: "500m", "16Gi", "2.67". Infinity is "unlimited".
func Amount[Name ~string](name Name, value float64) string {
	switch resource := bareResource(string(name)); {
	case value >= math.MaxInt64:
		return "unlimited"
	case value < 0:
		return "-" + Amount(name, -value)
	case resource == "cpu":
		return cores(value)
	case resource == "memory" || strings.HasPrefix(resource, "hugepages-") ||
		resource == "storage" || resource == "ephemeral-storage":
		return size(value)
	}
	return Number(value)
}

// bareResource strips what a ResourceQuota puts before a resource's name.
func bareResource(name string) string {
	if _, after, perClass := strings.Cut(name, ".storageclass.storage.k8s.io/"); perClass {
		name = after
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "requests."), "limits.")
}

func cores(value float64) string {
	if milli := math.Round(value * 1000); 0 < milli && milli < 1000 {
		return Number(milli) + "m"
	}
	return decimals(value, 3)
}

// size writes bytes in binary units: "512Mi", "1.5Gi".
func size(value float64) string {
	unit := ""
	for _, larger := range [...]string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"} {
		if math.Abs(value) < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return Number(value) + unit
}

// Number writes a value with at most two decimals and no trailing zeros.
func Number(value float64) string { return decimals(value, 2) }

func decimals(value float64, places int) string {
	s := strconv.FormatFloat(value, 'f', places, 64)
	s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	if s == "-0" {
		return "0"
	}
	return s
}

// Age writes a duration in its two largest units: "45s", "3h12m", "2d".
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d >= day:
		return twoUnits(d, day, "d", time.Hour, "h")
	case d >= time.Hour:
		return twoUnits(d, time.Hour, "h", time.Minute, "m")
	case d >= time.Minute:
		return twoUnits(d, time.Minute, "m", time.Second, "s")
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

func twoUnits(d, large time.Duration, largeName string, small time.Duration, smallName string) string {
	if rest := d % large / small; rest > 0 {
		return fmt.Sprintf("%d%s%d%s", d/large, largeName, rest, smallName)
	}
	return fmt.Sprintf("%d%s", d/large, largeName)
}
