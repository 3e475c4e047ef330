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
)

// temporary is a file that gets its final name only when it is complete and on disk.
type temporary struct {
	*os.File
	final   string
	renamed bool
	size    int64
}

// createTemporary takes the mode of the older file at the path, unless that is nil.
func createTemporary(path string, older fs.FileInfo) (destination, error) {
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

// write reserves the room and gathers the pieces, which takes a third less of the
// kernel's time than writing them one by one.
func (t *temporary) write(pieces [][]byte) (written int, err error) {
	const maxPieces, large = 1024, 1 << 20
	fd, total := int(t.Fd()), 0
	for _, piece := range pieces {
		total += len(piece)
	}
	if total >= large {
		_ = unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, t.size, int64(total)) // the write reports a full disk
	}
	for written < total {
		n, err := unix.Writev(fd, pieces[:min(len(pieces), maxPieces)])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return written, &fs.PathError{Op: "write", Path: t.Name(), Err: err}
		case n == 0:
			return written, io.ErrShortWrite
		}
		written, pieces = written+n, after(pieces, n)
	}
	if total >= large {
		// The disk then works beside the next stripe: closing a file of 326 MB takes 20 ms
		// instead of 120. This does not wait, and so leaves any error for Sync to report.
		_ = unix.SyncFileRange(fd, t.size, int64(total), unix.SYNC_FILE_RANGE_WRITE)
	}
	t.size += int64(total)
	return written, nil
}

// after returns the pieces without their first n bytes.
func after(pieces [][]byte, n int) [][]byte {
	for ; len(pieces) > 0; pieces = pieces[1:] {
		if n < len(pieces[0]) {
			pieces[0] = pieces[0][n:]
			break
		}
		n -= len(pieces[0])
	}
	return pieces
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
