// Command capi is the C library. Each function of wirecol.h is a wrapper in a .c
// file, which guards the arguments and calls its twin in the _cgo.go file of the
// same name. There is no format logic here: arguments in, status out.
package main

// #cgo CFLAGS: -Wall -Werror
// #include "call.h"
// extern char library_version[32];
import "C"

import "github.com/wirecol/wirecol/internal/version"

func init() { putText(C.library_version[:], version.Release) }

// goAwaitStart returns once init has run, as every call from C does.
//
//export goAwaitStart
func goAwaitStart() {}

func main() {}
