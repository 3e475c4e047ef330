package orcconv

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wirecol/wirecol/internal/fault"
)

// A destination takes the file's bytes.
type destination interface {
	io.Writer
	commit() error // the file is complete
	discard()      // the writer has ended, with or without a commit
}

// borrowed is the caller's sink.
type borrowed struct{ io.Writer }

func (borrowed) commit() error { return nil }
func (borrowed) discard()      {}

// device is a path such as a pipe or /dev/null, which a rename would destroy.
type device struct{ *os.File }

func (d device) commit() error { return ioError(d.Name(), d.Close()) }
func (d device) discard()      { _ = d.Close() }

// temporary is a file that gets its final name only when it is complete and on disk.
type temporary struct {
	*os.File
	final            string
	renamed          bool
	written, flushed int64
}

// Write starts the disk's work early, so that it runs beside the next stripe and
// not all at close. On a file of 326 MB, that cut the close from 120 ms to 10 or 20.
func (t *temporary) Write(data []byte) (int, error) {
	const step = 8 << 20
	n, err := t.File.Write(data)
	if t.written += int64(n); t.written-t.flushed >= step {
		// This does not wait, and so leaves any error for Sync to report.
		_ = unix.SyncFileRange(int(t.Fd()), t.flushed, t.written-t.flushed, unix.SYNC_FILE_RANGE_WRITE)
		t.flushed = t.written
	}
	return n, err
}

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
	final, err := locate(path)
	if err != nil {
		return nil, ioError(path, err)
	}
	// The leading dot hides the file from Hadoop, Spark and pyarrow datasets.
	const maxStem = 100
	directory, name := filepath.Split(final)
	name = "." + strings.ToValidUTF8(name[:min(len(name), maxStem)], "") + "." + rand.Text()[:12] + ".tmp"
	file, err := os.OpenFile(directory+name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, ioError(path, err)
	}
	if older != nil {
		_ = file.Chmod(older.Mode().Perm()) // some file systems have no modes
	}
	return &temporary{File: file, final: final}, nil
}

// locate returns the file that a path means: absolute, since the host may change
// its directory, and behind any links, so that the rename does not replace them.
func locate(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + "/" + path
	}
	for {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(directory)
		if err != nil {
			return "", err
		}
		// The caller's Stat has ruled out a loop of links.
		link, notLink := os.Readlink(filepath.Join(directory, name))
		if notLink != nil {
			return filepath.Join(directory, name), nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = directory + "/" + link
		}
	}
}

func (t *temporary) commit() error {
	err := t.Sync()
	if err == nil {
		err = t.Close()
	}
	if err == nil {
		err = os.Rename(t.Name(), t.final)
	}
	if err != nil {
		return ioError(t.final, err)
	}
	t.renamed = true
	// This makes the new name last. Not every file system can do it, and the file is whole either way.
	if directory, err := os.Open(filepath.Dir(t.final)); err == nil {
		_ = directory.Sync()
		_ = directory.Close()
	}
	return nil
}

func (t *temporary) discard() {
	if !t.renamed {
		_ = t.Close()
		_ = os.Remove(t.Name())
	}
}
