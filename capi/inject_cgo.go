//go:build inject

package main

import "C"

import (
	"runtime"
	"sync/atomic"

	"github.com/wirecol/wirecol/internal/cmem"
)

var panicPending atomic.Bool

// wirecol_test_panic makes the next call on a handle dereference nil.
//
//export wirecol_test_panic
func wirecol_test_panic() { panicPending.Store(true) }

//export wirecol_test_fail_allocations
func wirecol_test_fail_allocations(fail C.int) { cmem.FailAllocations(fail != 0) }

// wirecol_test_empty_pools frees the C memory that idle Go objects hold. A leak
// checker does not scan the Go heap, and would take that memory for lost.
//
//export wirecol_test_empty_pools
func wirecol_test_empty_pools() {
	// A sync.Pool lets go at the second collection, and finalizers run after it.
	for range 4 {
		finalized := make(chan struct{})
		runtime.SetFinalizer(new([64]byte), func(*[64]byte) { close(finalized) })
		runtime.GC()
		<-finalized
	}
}

var nowhere *int

func injectPanic() {
	if panicPending.Swap(false) {
		*nowhere++
	}
}
