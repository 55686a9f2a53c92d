package redact

import (
	"regexp"
	"strings"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

var (
	sparkDevice   = regexp.MustCompile(`^(spark\.\w+\.resource\.)([\w-]+)(\.\w+)$`)
	sparkSelector = regexp.MustCompile(`^(spark\.kubernetes\.(?:\w+\.)?node\.selector\.)(.+)$`)
	sparkAmount   = regexp.MustCompile(`^(?i:true|false|\d*\.?\d+[a-z]{0,2})$`)
)

// sparkConf takes trimmed properties, whose keys are Spark's own but for a device's name or a label.
func (r *redactor) sparkConf(conf custom.SparkConf) custom.SparkConf {
	redacted := custom.SparkConf{}
	for key, value := range conf {
		device, selector := sparkDevice.FindStringSubmatch(key), sparkSelector.FindStringSubmatch(key)
		switch {
		case selector != nil:
			key, value = selector[1]+r.key(selector[2]), r.valueOf(selector[2])(value)
		case strings.HasSuffix(key, ".vendor"):
			value = r.driver(value)
		case strings.HasSuffix(key, ".name"):
			value = r.names.of(value)
		default:
			value = r.unlessAmount(value)
		}
		if device != nil {
			_, name, _ := strings.Cut(r.driver(conf[device[1]+device[2]+".vendor"]+"/"+device[2]), "/")
			key = device[1] + name + device[3]
		}
		redacted[key] = value
	}
	return redacted
}

// unlessAmount is needed since the schema lets an amount be any text.
func (r *redactor) unlessAmount(value string) string {
	if sparkAmount.MatchString(value) {
		return value
	}
	return r.names.of(value)
}
