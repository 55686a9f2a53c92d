package session

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// regions groups the nodes that no [Regional] rule of a table tells apart.
type regions struct {
	// of holds each node's region.
	of    []int32
	count int
}

// Pods choose their keys, so both the work and the memory need a bound.
const (
	maxRegionKeys = 8
	cachedRegions = 64
)

// regionKeys returns the labels that a rule goes by, if it is worth asking by region.
func regionKeys(rule Rule) (keys []string, regional bool) {
	r, regional := rule.(Regional)
	if !regional {
		return nil, false
	}
	keys = lists.SortedSet(r.Labels())
	return keys, len(keys) <= maxRegionKeys && !slices.Contains(keys, corev1.LabelHostname)
}

func (s *Session) regionsBy(keys []string) regions {
	keys = lists.SortedSet(keys)
	name := strings.Join(keys, "\x00") + strconv.Itoa(len(keys))
	if known, ok := s.tables.regions[name]; ok {
		return known
	}
	of, ids := make([]int32, len(s.Nodes)), map[string]int32{}
	var look []byte
	for _, n := range s.Nodes {
		look = strconv.AppendBool(look[:0], n.Cordoned)
		for i := range n.HardTaints {
			look = append(append(look, 0), n.HardTaints[i].Text...)
		}
		for _, key := range keys {
			value, labelled := n.Object.Labels[key]
			look = append(append(look, 0, byte(lists.OneIf(labelled))), value...)
		}
		id, known := ids[string(look)]
		if !known {
			id = int32(len(ids))
			ids[string(look)] = id
		}
		of[n.ID] = id
	}
	if len(s.tables.regions) == cachedRegions {
		clear(s.tables.regions)
	}
	s.tables.regions[name] = regions{of, len(ids)}
	return s.tables.regions[name]
}
