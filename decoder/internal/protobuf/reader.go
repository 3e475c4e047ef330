package protobuf

import (
	"github.com/wirecol/wirecol/internal/column"
	"github.com/wirecol/wirecol/internal/fault"
)

// Scratch buffers past this size are not kept from call to call.
const keptScratch = 1 << 20

type reader struct {
	*plan
	top *message

	// The careful step's place: the message being read, and its row.
	scanner
	m   *message
	row int

	rootRow     int
	suspects    suspects
	wholeValues int // how many values the message has in its JSON columns

	padded, scratch []byte
	duplicates      column.Duplicates
}

// Read implements format.Reader.
func (r *reader) Read(messages [][]byte, row int) (int, *fault.Error) {
	defer r.dropLargeScratch()
	for i, bytes := range messages {
		if cap(bytes)-len(bytes) < slack {
			bytes = r.pad(bytes)
		}
		if m, p, end, at := fast(bytes, r.top, 0, len(bytes), row+i); m != nil {
			r.scanner, r.m, r.row, r.rootRow = scanner{bytes: bytes, p: p, end: end}, m, at, row+i
			if bad := r.readRest(); bad != nil {
				return i, bad
			}
		}
	}
	return len(messages), nil
}

// pad copies a message that has no slack behind it.
func (r *reader) pad(bytes []byte) []byte {
	if cap(r.padded) < len(bytes)+slack {
		r.padded = make([]byte, 0, len(bytes)+len(bytes)/4+8*slack)
	}
	return append(r.padded, bytes...)
}

func (r *reader) dropLargeScratch() {
	r.bytes = nil // it may be the host's memory
	if cap(r.padded) > keptScratch {
		r.padded = nil
	}
	if cap(r.scratch) > keptScratch {
		r.scratch = nil
	}
}

// readRest finishes a message on which the fast loop gave up, going back to that
// loop after each careful step.
func (r *reader) readRest() *fault.Error {
	r.suspects.reset()
	r.wholeValues = 0
	for r.m != nil {
		if bad := r.step(); bad != nil {
			return bad
		}
		if r.m != nil {
			r.m, r.p, r.end, r.row = fast(r.bytes, r.m, r.p, r.end, r.row)
		}
	}
	return r.settle()
}
