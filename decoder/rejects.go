package decoder

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/wirecol/wirecol/internal/cmem"
	"github.com/wirecol/wirecol/internal/fault"
)

var rejectsSchema = arrow.NewSchema([]arrow.Field{
	{Name: "index", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "position", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "code", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "path", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "offset", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	{Name: "reason", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "message", Type: arrow.BinaryTypes.LargeBinary, Nullable: true},
}, nil)

// RejectsSchema returns the schema of all rejects. docs/errors.md describes its columns.
func RejectsSchema() *arrow.Schema { return rejectsSchema }

type reject struct {
	*fault.Error
	message []byte
}

// listRejects makes the rejects batch. Whatever does not apply to a reject is null.
func listRejects(bad []reject) *Batch {
	arena := cmem.NewArena(0)
	var batch *Batch
	defer func() {
		if batch == nil { // memory ran out
			arena.Release()
		}
	}()
	if len(bad) == 0 {
		batch = cmem.NewBatch(arena, noRejects(arena.Zeroed(8)), rejectsSchema)
		return batch
	}
	text := func(get func(reject) string) *cmem.Array {
		return listBytes[int32](arena, bad, func(r reject) (string, bool) {
			return strings.ToValidUTF8(get(r), "\uFFFD"), get(r) != ""
		})
	}
	batch = cmem.NewBatch(arena, &cmem.Array{Len: len(bad), Buffers: [][]byte{nil}, Children: []*cmem.Array{
		listNumbers(arena, bad, func(r reject) int64 { return r.Index }),
		listNumbers(arena, bad, func(r reject) int64 { return r.Position }),
		text(func(r reject) string { return r.Code }),
		text(func(r reject) string { return r.Path }),
		listNumbers(arena, bad, func(r reject) int64 { return r.Offset }),
		text(func(r reject) string { return r.Reason }),
		listBytes[int64](arena, bad, func(r reject) ([]byte, bool) { return r.message, r.message != nil }),
	}}, rejectsSchema)
	return batch
}

// noRejects is the usual result of a call, so its columns share one zero offset.
func noRejects(zero []byte) *cmem.Array {
	buffers := [][]byte{nil, zero, zero[:0]}
	numbers, bytes := &cmem.Array{Buffers: buffers[:2]}, &cmem.Array{Buffers: buffers}
	return &cmem.Array{Buffers: buffers[:1], Children: []*cmem.Array{numbers, numbers, bytes, bytes, numbers, bytes, bytes}}
}

func listNumbers(arena *cmem.Arena, bad []reject, get func(reject) int64) *cmem.Array {
	numbers, buffer := cmem.Make[int64](arena, len(bad))
	out := &cmem.Array{Len: len(bad), Buffers: [][]byte{arena.Zeroed((len(bad) + 7) / 8), buffer}}
	for i, r := range bad {
		numbers[i] = get(r)
		setValid(out, i, numbers[i] != fault.Nowhere)
	}
	return out
}

func listBytes[Offset int32 | int64, Value string | []byte](
	arena *cmem.Arena, bad []reject, get func(reject) (Value, bool),
) *cmem.Array {
	size := 0
	for _, r := range bad {
		value, _ := get(r)
		size += len(value)
	}
	if int(Offset(size)) != size {
		panic(cmem.ErrNoMemory)
	}
	offsets, buffer := cmem.Make[Offset](arena, len(bad)+1)
	data := arena.Alloc(size)
	out := &cmem.Array{Len: len(bad), Buffers: [][]byte{arena.Zeroed((len(bad) + 7) / 8), buffer, data}}
	for i, r := range bad {
		value, valid := get(r)
		offsets[i+1] = offsets[i] + Offset(copy(data[offsets[i]:], value))
		setValid(out, i, valid)
	}
	return out
}

func setValid(a *cmem.Array, row int, valid bool) {
	if valid {
		bitutil.SetBit(a.Buffers[0], row)
	} else {
		a.Nulls++
	}
}
