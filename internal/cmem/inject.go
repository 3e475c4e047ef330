//go:build inject

package cmem

import "sync/atomic"

var failing atomic.Bool

// FailAllocations makes every new block fail, for tests. It is not in the
// shipped library.
func FailAllocations(fail bool) { failing.Store(fail) }

func allocationsFail() bool { return failing.Load() }
