package cmem

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
)

func TestGrowKeepsContentsAndGivesLargeBlocksBack(t *testing.T) {
	before := Allocated()
	arena := NewArena(0)
	var buffer, want []byte
	for size := 100; size < 8<<20; size *= 2 {
		buffer = arena.Grow(buffer, size)
		neighbour := arena.Zeroed(1000)
		want = append(want, bytes.Repeat([]byte{byte(size % 251)}, size-len(want))...)
		copy(buffer[size/2:], want[size/2:])
		if size == 100 {
			copy(buffer, want)
		}
		if !bytes.Equal(buffer, want) || !bytes.Equal(neighbour, make([]byte, 1000)) {
			t.Fatalf("contents changed at size %d", size)
		}
	}
	if held := Allocated() - before; held > int64(len(buffer))*3/2 {
		t.Errorf("%d bytes are held for a buffer of %d", held, len(buffer))
	}
	arena.Release()
	if Allocated() != before {
		t.Errorf("%d bytes leaked", Allocated()-before)
	}
}

func TestExportIsReadByCdataAndFreedWithItsLastColumn(t *testing.T) {
	before := Allocated()
	metadata := arrow.NewMetadata([]string{"k", "empty"}, []string{"v", ""})
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64, Metadata: metadata}}, &metadata)
	arena := NewArena(0)
	numbers, raw := Make[int64](arena, 3)
	copy(numbers, []int64{7, 8, 9})
	root := &Array{Len: 3, Buffers: [][]byte{nil}, Children: []*Array{{Len: 3, Buffers: [][]byte{nil, raw}}}}

	var cArray cdata.CArrowArray
	var cSchema cdata.CArrowSchema
	NewBatch(arena, root, schema).Export(unsafe.Pointer(&cArray))
	if err := ExportSchema(schema, unsafe.Pointer(&cSchema)); err != nil {
		t.Fatal(err)
	}
	record, err := cdata.ImportCRecordBatch(&cArray, &cSchema)
	if err != nil {
		t.Fatal(err)
	}
	if !record.Schema().Equal(schema) || !record.Schema().Metadata().Equal(metadata) {
		t.Errorf("schema %v, want %v", record.Schema(), schema)
	}
	column := record.Column(0).(*array.Int64)
	column.Retain()
	record.Release()
	if column.Value(2) != 9 || Allocated() == before {
		t.Errorf("the column did not outlive its record")
	}
	column.Release()
	if Allocated() != before {
		t.Errorf("%d bytes leaked", Allocated()-before)
	}
}
