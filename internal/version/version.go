// Package version names the release. The C library, the Python package and the
// Makefile all read it from here.
package version

// Release is the version of this source tree.
const Release = "0.1.0"
