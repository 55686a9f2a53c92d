package cli

import "k8s.io/klog/v2"

// client-go logs what it also returns, and would write over an answer or the
// TUI. Its logger can safely be set only before any goroutine uses it.
func init() { klog.SetLogger(klog.Logger{}) }
