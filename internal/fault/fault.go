// Package fault is the one error type of the library. Its fields are what the
// C interface reports.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Status classifies an error. The numbers are those of wirecol.h.
type Status int32

// The statuses, as wirecol.h describes them.
const (
	OK Status = iota
	BadArgument
	BadSchema
	BadData
	Unsupported
	Limit
	IO
	Retriable
	BadState
	Internal
)

// The values of the rejects' code column.
const (
	Malformed       = "malformed"
	InvalidUTF8     = "invalid_utf8"
	MissingRequired = "missing_required"
	OutOfRange      = "out_of_range"
	NotJSON         = "not_json"
	OverLimit       = "limit"
	NullMessage     = "null_message"
	BadFrame        = "bad_frame"
	WrongType       = "wrong_type"
	UnknownSchema   = "unknown_schema"
)

// Nowhere is an Index, Position or Offset that does not apply.
const Nowhere = -1

// Error says what went wrong and, for bad data, where.
type Error struct {
	Status   Status
	Code     string // the reject code, or "" if no single message is at fault
	Index    int64  // the ordinal of the message or row
	Position int64  // the message's byte position in a stream, or its Kafka offset
	Path     string // the field or column
	Offset   int64  // the byte within the message
	Reason   string // the cause and, where there is one, the cure

	cause error
}

// New returns an error that has no place in the data. The format may use %w.
func New(status Status, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{
		Status: status, Reason: cause.Error(), cause: errors.Unwrap(cause),
		Index: Nowhere, Position: Nowhere, Offset: Nowhere,
	}
}

// Reject returns the error of one bad message. Whoever knows the message's
// Index and Position fills them in.
func Reject(code, path string, offset int, format string, args ...any) *Error {
	e := New(BadData, format, args...)
	if code == OverLimit {
		e.Status = Limit
	}
	e.Code, e.Path, e.Offset = code, path, int64(offset)
	return e
}

// Row returns the error of an Arrow value that cannot be written. The row may
// be Nowhere.
func Row(row int, column, format string, args ...any) *Error {
	e := New(BadData, format, args...)
	e.Index, e.Path = int64(row), column
	return e
}

// From returns err as an *Error. An error of any other type is Internal.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(Internal, "%w", err)
}

// Error reads like "message 17, field items[2].sku, byte 41: string is not UTF-8".
func (e *Error) Error() string {
	item, part := "message", "field"
	if e.Code == "" {
		item, part = "row", "column"
	}
	var place []string
	if e.Index != Nowhere {
		place = append(place, fmt.Sprintf("%s %d", item, e.Index))
	}
	if e.Position != Nowhere {
		place = append(place, fmt.Sprintf("position %d", e.Position))
	}
	if e.Path != "" {
		place = append(place, part+" "+e.Path)
	}
	if e.Offset != Nowhere {
		place = append(place, fmt.Sprintf("byte %d", e.Offset))
	}
	if len(place) == 0 {
		return e.Reason
	}
	return strings.Join(place, ", ") + ": " + e.Reason
}

// Unwrap returns the error that was formatted with %w, if any.
func (e *Error) Unwrap() error { return e.cause }
