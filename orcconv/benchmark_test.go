package orcconv

import (
	"io"
	"os"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// BenchmarkWrite is for profiling. It uses the tables that `make bench-orc` leaves behind.
func BenchmarkWrite(b *testing.B) {
	for _, table := range []string{"numeric", "strings", "nested"} {
		for _, codec := range []string{"none", "zstd"} {
			b.Run(table+"/"+codec, func(b *testing.B) {
				batches := readBatches(b, "../build/bench/orc/"+table+".arrow")
				b.ReportAllocs()
				for b.Loop() {
					writeAll(b, io.Discard, batches, "compression", codec)
				}
			})
		}
	}
}

func readBatches(b *testing.B, path string) (batches []arrow.RecordBatch) {
	file, err := os.Open(path)
	if err != nil {
		b.Skip("run `make bench-orc` first")
	}
	defer func() { must(b, file.Close()) }()
	reader, err := ipc.NewFileReader(file)
	must(b, err)
	for i := range reader.NumRecords() {
		batch, err := reader.RecordBatchAt(i)
		must(b, err)
		batches = append(batches, batch)
	}
	return batches
}
