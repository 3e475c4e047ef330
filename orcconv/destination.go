package orcconv

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/wirecol/wirecol/internal/fault"
)

// A destination takes the file's bytes.
type destination interface {
	// write takes a stripe or the tail, in pieces, and returns how many bytes it took.
	write(pieces [][]byte) (int, error)
	commit() error // the file is complete
	discard()      // the writer has ended, with or without a commit
}

// borrowed is the caller's sink.
type borrowed struct{ sink io.Writer }

// write joins small pieces into fewer calls.
func (b borrowed) write(pieces [][]byte) (int, error) {
	out := counter{sink: b.sink}
	buffer := bufio.NewWriterSize(&out, 32<<10)
	for _, piece := range pieces {
		_, _ = buffer.Write(piece) // Flush returns the first error
	}
	err := buffer.Flush()
	return out.written, err
}

func (borrowed) commit() error { return nil }
func (borrowed) discard()      {}

// A counter counts the bytes that a sink took.
type counter struct {
	sink    io.Writer
	written int
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.sink.Write(data)
	if c.written += n; err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	return n, err
}

// device is a path such as a pipe or /dev/null, which a rename would destroy.
type device struct{ *os.File }

func (d device) write(pieces [][]byte) (int, error) { return borrowed{d.File}.write(pieces) }
func (d device) commit() error                      { return ioError(d.Name(), d.Close()) }
func (d device) discard()                           { _ = d.Close() }

func ioError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // its path may be the temporary one
	}
	return fault.New(fault.IO, "cannot write %s: %w", path, err)
}

func openPath(path string) (destination, error) {
	if path == "" {
		return nil, fault.New(fault.BadArgument, "the path is empty")
	}
	older, err := os.Stat(path)
	if err == nil && !older.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return device{file}, ioError(path, err)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, ioError(path, err)
	}
	return createTemporary(path, older)
}
