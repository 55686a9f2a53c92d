package query

import "testing"

// FollowAtMost lowers the limit on a watchpoint's reads for one test.
func FollowAtMost(t *testing.T, values int) {
	was := maxFollowed
	maxFollowed = values
	t.Cleanup(func() { maxFollowed = was })
}
