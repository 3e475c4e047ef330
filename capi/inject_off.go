//go:build !inject

package main

func injectPanic() {}
