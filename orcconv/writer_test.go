package orcconv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/wirecol/wirecol/internal/cmem"
	"github.com/wirecol/wirecol/internal/fault"
)

// What Apache's readers make of the files is tested under tests/orc. These tests
// are about the Go side: goroutines, allocation and the sink.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openWriter(t testing.TB, sink io.Writer, schema *arrow.Schema, pairs ...string) *Writer {
	options := map[string][]string{}
	for i := 0; i < len(pairs); i += 2 {
		options[pairs[i]] = []string{pairs[i+1]}
	}
	w, err := NewWriter(sink, schema, options)
	must(t, err)
	return w
}

func writeAll(t testing.TB, sink io.Writer, batches []arrow.RecordBatch, options ...string) {
	w := openWriter(t, sink, batches[0].Schema(), options...)
	for _, batch := range batches {
		must(t, w.Write(batch))
	}
	must(t, w.Close())
}

func orders(t testing.TB, rows int) arrow.RecordBatch {
	item := arrow.StructOf(
		arrow.Field{Name: "sku", Type: arrow.BinaryTypes.String},
		arrow.Field{Name: "price", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "note", Type: arrow.BinaryTypes.String},
		{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us},
		{Name: "items", Type: arrow.ListOf(item)},
	}, nil)
	rng := rand.New(rand.NewPCG(1, 2))
	lines := make([]string, rows)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"id":%d,"note":"n%x","at":%d,"items":[{"sku":"s%d","price":%d.5},null,{"sku":"","price":null}]}`,
			rng.Int32(), rng.Uint64(), rng.Int32(), rng.IntN(100), rng.IntN(1000))
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+strings.Join(lines, ",")+"]"))
	must(t, err)
	return batch
}

type sinkFunc func([]byte) (int, error)

func (f sinkFunc) Write(data []byte) (int, error) { return f(data) }

func goroutine() string {
	stack := make([]byte, 32)
	return strings.Fields(string(stack[:runtime.Stack(stack, false)]))[1]
}

// Tiny blocks make more pieces than one system call takes.
func TestAPathGetsTheSameBytesAsASink(t *testing.T) {
	batches := slices.Repeat([]arrow.RecordBatch{orders(t, 3000)}, 100)
	var want bytes.Buffer
	writeAll(t, &want, batches, "compression", "lz4", "compression_block_size", "256", "stripe_size", "2MiB")

	path := filepath.Join(t.TempDir(), "orders.orc")
	w, err := Create(path, batches[0].Schema(),
		map[string][]string{"compression": {"lz4"}, "compression_block_size": {"256"}, "stripe_size": {"2MiB"}})
	must(t, err)
	for _, batch := range batches {
		must(t, w.Write(batch))
	}
	must(t, w.Close())
	got, err := os.ReadFile(path)
	must(t, err)
	if len(got) < 4<<20 || !bytes.Equal(got, want.Bytes()) || w.Size().Written != int64(len(got)) {
		t.Errorf("the file has %d bytes and the sink %d; the writer counted %d", len(got), want.Len(), w.Size().Written)
	}
}

func TestThreadsGiveTheSameBytesOnTheCallingGoroutine(t *testing.T) {
	batch := orders(t, 3000)
	batches := []arrow.RecordBatch{batch, batch.NewSlice(7, 2000), batch, batch, batch}
	for _, codec := range []string{"none", "zstd", "zlib", "snappy", "lz4"} {
		options := []string{
			"compression", codec, "compression_block_size", "2000", "stripe_size", "256KiB",
			"row_index_stride", "700", "bloom_filter_columns", "items",
		}
		var one, four bytes.Buffer
		writeAll(t, &one, batches, options...)
		caller := goroutine()
		writeAll(t, sinkFunc(func(data []byte) (int, error) {
			if goroutine() != caller {
				t.Error("the sink was called on another goroutine")
			}
			return four.Write(data)
		}), batches, append(options, "threads", "4")...)
		if !bytes.Equal(one.Bytes(), four.Bytes()) {
			t.Errorf("%s: four threads wrote other bytes than one", codec)
		}
	}
}

func TestAllocationsDoNotGrowWithTheRows(t *testing.T) {
	batch := orders(t, 4000)
	w := openWriter(t, io.Discard, batch.Schema())
	defer w.Abort()
	must(t, w.Write(batch))
	if n := testing.AllocsPerRun(20, func() { must(t, w.Write(batch)) }); n > 100 {
		t.Errorf("%v allocations for 4,000 rows", n)
	}
}

func TestAFailedSinkLosesTheFileAndFreesTheMemory(t *testing.T) {
	batch, broken := orders(t, 100), errors.New("the disk is on fire")
	for cause, sink := range map[error]sinkFunc{
		broken:           func([]byte) (int, error) { return 0, broken },
		io.ErrShortWrite: func([]byte) (int, error) { return 0, nil },
	} {
		before := cmem.Allocated()
		w := openWriter(t, sink, batch.Schema(), "stripe_size", "1", "threads", "2")
		for _, err := range []error{w.Write(batch), w.Write(batch), w.Close()} {
			if !errors.Is(err, cause) || fault.From(err).Status != fault.IO {
				t.Errorf("got %v, want an I/O error from %v", err, cause)
			}
		}
		if err := w.Write(batch); fault.From(err).Status != fault.BadState {
			t.Errorf("after Close: %v", err)
		}
		if cmem.Allocated() != before {
			t.Error("the writer's memory is still charged")
		}
	}
}

func TestAbortDoesNotCallTheSink(t *testing.T) {
	var sink bytes.Buffer
	batch, before := orders(t, 100), cmem.Allocated()
	w := openWriter(t, &sink, batch.Schema(), "threads", "2", "compression_block_size", "64")
	must(t, w.Write(batch))
	if held := w.Size().Held; held == 0 || cmem.Allocated()-before != held {
		t.Errorf("%d bytes are held and %d charged", held, cmem.Allocated()-before)
	}
	w.Abort()
	w.Abort()
	if sink.Len() > 0 || cmem.Allocated() != before {
		t.Errorf("%d bytes were written and %d are charged", sink.Len(), cmem.Allocated()-before)
	}
}
