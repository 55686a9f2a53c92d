package cluster

import corev1 "k8s.io/api/core/v1"

// AddTo adds n times list to sum. It changes no quantity in place, so sum may share them.
func AddTo(sum, list corev1.ResourceList, n int32) {
	if n == 0 {
		return
	}
	for name, amount := range list {
		total := amount.DeepCopy()
		total.Mul(int64(n))
		total.Add(sum[name])
		sum[name] = total
	}
}
