//go:build !inject

package cmem

func allocationsFail() bool { return false }
