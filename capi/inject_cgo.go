//go:build inject

package main

import "C"

import (
	"sync/atomic"

	"github.com/wirecol/wirecol/internal/cmem"
)

var panicPending atomic.Bool

// wirecol_test_panic makes the next call on a handle dereference nil.
//
//export wirecol_test_panic
func wirecol_test_panic() { panicPending.Store(true) } //nolint:revive // a C name

//export wirecol_test_fail_allocations
func wirecol_test_fail_allocations(fail C.int) { cmem.FailAllocations(fail != 0) } //nolint:revive // a C name

var nowhere *int

func injectPanic() {
	if panicPending.Swap(false) {
		*nowhere++
	}
}
