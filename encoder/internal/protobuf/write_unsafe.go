package protobuf

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/wirecol/wirecol/encoder/internal/plan"
	"github.com/wirecol/wirecol/encoder/internal/vector"
)

const (
	shortText = 32 // is copied with fixed-size moves
	// fieldRoom is the most that a short cut stores: a tag, a length and short text.
	fieldRoom = 8 + 8 + shortText
)

// write appends the fields of item i, with no length in front.
//
// The short cuts store whole words at base+n, more than they need, and then
// advance n by what counts. That is safe because fieldRoom bytes of out's
// capacity are made sure of before each.
func (m *message) write(out []byte, i int) ([]byte, error) {
	if m.unusual {
		if err := m.prepare(i); err != nil {
			return nil, err
		}
	}
	var oneofs uint64 // the bits of those that have a member so far
	base, n := unsafe.Pointer(unsafe.SliceData(out)), len(out)
	fields := m.fields
	for k := range fields {
		f := &fields[k]
		column := &f.column.Flat
		slot := i + column.Offset
		if f.direct && column.IsNull(slot) {
			if f.required {
				return nil, f.missing()
			}
			continue
		}
		if oneofs&f.oneof != 0 || n+fieldRoom > cap(out) || f.op < opVarint64 {
			var err error
			if out, oneofs, err = m.writeField(out[:n], f, i, oneofs); err != nil {
				return nil, err
			}
			base, n = unsafe.Pointer(unsafe.SliceData(out)), len(out)
			continue
		}
		oneofs |= f.oneof
		*(*uint64)(unsafe.Add(base, n)) = f.tagBytes
		at := n + int(f.tagSize)
		var number uint64
		switch f.op {
		case opVarint64:
			number = column.Load64(slot)
		case opInt32:
			number = uint64(int32(column.Load32(slot)))
		case opUint32:
			number = uint64(column.Load32(slot))
		case opSint64:
			number = zigzag(int64(column.Load64(slot)))
		case opSint32:
			number = zigzag(int64(int32(column.Load32(slot))))
		case opBool:
			value := column.Bit(slot)
			*(*byte)(unsafe.Add(base, at)) = byte(value)
			if value|f.explicit != 0 {
				n = at + 1
			}
			continue
		case opFixed64:
			value := column.Load64(slot)
			*(*uint64)(unsafe.Add(base, at)) = value
			if value|f.explicit != 0 {
				n = at + 8
			}
			continue
		case opFixed32:
			value := column.Load32(slot)
			*(*uint32)(unsafe.Add(base, at)) = value
			if uint64(value)|f.explicit != 0 {
				n = at + 4
			}
			continue
		case opBytes:
			from := int(column.Load32(slot))
			size := int(column.Load32(slot+1)) - from
			if uint64(size)|f.explicit == 0 {
				continue
			}
			if size <= shortText && from+shortText <= column.Readable {
				*(*byte)(unsafe.Add(base, at)) = byte(size)
				copyShort(unsafe.Add(base, at+1), unsafe.Add(column.Data, from))
				n = at + 1 + size
				continue
			}
			if size > m.settings.End-n {
				return nil, plan.ErrTooLarge
			}
			out = append(out[:putVarint(base, at, uint64(size))], f.column.Bytes(slot)...)
			base, n = unsafe.Pointer(unsafe.SliceData(out)), len(out)
			continue
		case opMessage:
			var err error
			if out, err = f.message.write(out[:at+1], slot); err != nil {
				return nil, plan.In(err, f.column.Name)
			}
			out = setLength(out, at+1)
			base, n = unsafe.Pointer(unsafe.SliceData(out)), len(out)
			continue
		}
		switch {
		case number < 0x80:
			*(*byte)(unsafe.Add(base, at)) = byte(number)
			if number|f.explicit != 0 {
				n = at + 1
			}
		case number < 1<<56:
			n = putShortVarint(base, at, number)
		default:
			n = putLongVarint(base, at, number)
		}
	}
	return out[:n], nil
}

// copyShort moves shortText bytes in halves, which the compiler does not turn into a call.
func copyShort(to, from unsafe.Pointer) {
	*(*[16]byte)(to) = *(*[16]byte)(from)
	*(*[16]byte)(unsafe.Add(to, 16)) = *(*[16]byte)(unsafe.Add(from, 16))
}

// varintOf returns the number that one of the varint ops writes.
func varintOf(op op, column *vector.Flat, slot int) uint64 {
	var n int64
	if op == opVarint64 || op == opSint64 {
		n = int64(column.Load64(slot))
	} else if n = int64(column.Load32(slot)); op != opUint32 {
		n = int64(int32(n))
	}
	if op >= opSint64 {
		n = n<<1 ^ n>>63
	}
	return uint64(n)
}

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

const continued = 0x8080808080808080

// spread gives each 7 of the low 56 bits a byte.
func spread(n uint64) uint64 {
	n = n&0x000000000fffffff | n<<4&0x0fffffff00000000
	n = n&0x00003fff00003fff | n<<2&0x3fff00003fff0000
	return n&0x007f007f007f007f | n<<1&0x7f007f007f007f00
}

// putShortVarint stores 8 bytes for a number below 2^56, and returns where it ends.
func putShortVarint(base unsafe.Pointer, at int, n uint64) int {
	n = spread(n)
	last := (bits.Len64(n|1) - 1) & 56
	*(*uint64)(unsafe.Add(base, at)) = n | (1<<last-1)&continued
	return at + last>>3 + 1
}

// putLongVarint stores 10 bytes for a number from 2^56 up, and returns where it ends.
func putLongVarint(base unsafe.Pointer, at int, n uint64) int {
	*(*uint64)(unsafe.Add(base, at)) = spread(n) | continued
	*(*uint16)(unsafe.Add(base, at+8)) = uint16(n>>56) | 1<<8
	return at + 9 + int(n>>63)
}

func putVarint(base unsafe.Pointer, at int, n uint64) int {
	if n < 1<<56 {
		return putShortVarint(base, at, n)
	}
	return putLongVarint(base, at, n)
}

// appendVarints appends the numbers in a range of slots, for the varint ops. It
// stops early once out is longer than end.
func appendVarints(out []byte, f *field, from, to, end int) []byte {
	const step = 64
	column, op := &f.column.Flat, f.op
	for ; from < to && len(out) <= end; from += step {
		out = slices.Grow(out, step*binary.MaxVarintLen64)
		base, n := unsafe.Pointer(unsafe.SliceData(out)), len(out)
		for slot, last := from, min(to, from+step); slot < last; slot++ {
			number := varintOf(op, column, slot)
			if number < 1<<56 {
				n = putShortVarint(base, n, number)
			} else {
				n = putLongVarint(base, n, number)
			}
		}
		out = out[:n]
	}
	return out
}
