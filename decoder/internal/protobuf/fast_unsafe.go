package protobuf

import (
	"math/bits"
	"unsafe"

	"github.com/wirecol/wirecol/internal/column"
)

// slack is how many bytes past a message's end must be readable. It lets every
// load be a whole word, with no check but the one for the end of the field.
const slack = column.Slack

const highBits = 0x8080808080808080

// chunk is the unit in which short strings are copied.
type chunk = [column.Slack / 8]uint64

// firstBytes holds, n bytes before its middle, a chunk with the high bit of the
// first n bytes set.
var firstBytes = [2]chunk{{highBits, highBits, highBits, highBits}}

func load[T any](base unsafe.Pointer, index int) T { return *at[T](base, index) }

func at[T any](base unsafe.Pointer, index int) *T {
	var item T
	return (*T)(unsafe.Add(base, index*int(unsafe.Sizeof(item))))
}

func word(base unsafe.Pointer, p int) uint64 { return *(*uint64)(unsafe.Add(base, p)) }

// shortVarint decodes a varint of up to 8 bytes from one word, without a branch.
// If it is longer, the size is 9 and the value has its first 56 bits.
func shortVarint(w uint64) (value uint64, size int) {
	stops := ^w & highBits
	w &= stops ^ (stops - 1)
	w = w&0x007f007f007f007f | w&0x7f007f007f007f00>>1
	w = w&0x00003fff00003fff | w&0x3fff00003fff0000>>2
	return w&0x0fffffff | w>>32<<28, bits.TrailingZeros64(stops)>>3 + 1
}

// longVarint adds the next word's two bytes. A size of 11 means that it is too long.
func longVarint(value, w uint64) (_ uint64, size int) {
	ninth := w >> 7 & 1
	return value | w&0x7f<<56 | w>>8&ninth<<63, 9 + int(ninth+w>>15&ninth)
}

// fast reads from p in a message m, which ends at end and is written to row. It
// returns a nil message once the root has ended. Otherwise it returns the place
// of a field, or of a message's end, that it has left whole to the careful step.
//
// It calls nothing, so its state stays in registers.
//
// Loads are safe because p < end at each tag, and slack bytes follow the root's
// end. A number that runs past end is stored, but then noticed, and the careful
// step rejects the message. Stores are safe because each follows a check of Cap or Room.
func fast(bytes []byte, m *message, p, end, row int) (*message, int, int, int) {
	base := unsafe.Pointer(unsafe.SliceData(bytes))
	for {
		if p >= end {
			switch m.ending {
			case endPlain:
			case endRequired:
				for _, f := range m.required {
					if row >= f.values.Cap || load[byte](f.values.Valid, row) == 0 {
						return m, p, end, row
					}
				}
			case endTime:
				seconds, nanos := m.column.Children[0], m.column.Children[1]
				if row < seconds.Cap && load[uint64](seconds.Values, row) > safeSeconds ||
					row < nanos.Cap && load[uint32](nanos.Values, row) >= nanosPerSecond {
					return m, p, end, row
				}
			default:
				return m, p, end, row
			}
			if m, end, row = m.outer, m.outerEnd, m.outerRow; m == nil {
				return nil, 0, 0, 0
			}
			continue
		}

		start := p
		tag := int(load[byte](base, p))
		if p++; tag >= 0x80 {
			second := int(load[byte](base, p))
			if second >= 0x80 {
				return m, start, end, row
			}
			tag, p = tag&0x7f|second<<7, p+1
		}
		var index uint16
		if tag < len(m.dense) {
			index = load[uint16](unsafe.Pointer(unsafe.SliceData(m.dense)), tag)
		} else {
			index = m.beyond[tag&7]
		}
		a := at[action](unsafe.Pointer(unsafe.SliceData(m.actions)), int(index))

		slot := row // the row of the value's own column
		if a.prelude != noPrelude {
			around := a.around
			if row >= around.Cap {
				return m, start, end, row
			}
			if cell := at[uint32](around.Values, row); a.prelude == chooseMember {
				if *cell != 0 {
					return m, start, end, row
				}
				*cell = a.member
			} else {
				if slot = around.Size; slot >= around.Room {
					return m, start, end, row
				}
				around.Size++
				*cell++
			}
		}
		c := a.values
		if slot >= c.Cap {
			goto giveUp
		}

		switch a.op {
		case opVarint64:
			value, size := shortVarint(word(base, p))
			if size > 8 {
				if value, size = longVarint(value, word(base, p+8)); size > 10 {
					goto giveUp
				}
			}
			*at[uint64](c.Values, slot), p = value, p+size
		case opVarint32:
			value, size := shortVarint(word(base, p))
			if size > 8 {
				if _, size = longVarint(0, word(base, p+8)); size > 10 {
					goto giveUp
				}
			}
			*at[uint32](c.Values, slot), p = uint32(value), p+size
		case opChecked64:
			value, size := shortVarint(word(base, p))
			if size > 8 || value-a.field.safeLow > a.field.safeSpan {
				goto giveUp
			}
			*at[uint64](c.Values, slot), p = value, p+size
		case opChecked32:
			value := uint64(load[byte](base, p))
			size := 1
			if value >= 0x80 {
				value, size = shortVarint(word(base, p))
			}
			if size > 8 || value-a.field.safeLow > a.field.safeSpan {
				goto giveUp
			}
			*at[uint32](c.Values, slot), p = uint32(value), p+size
		case opZigzag64:
			value, size := shortVarint(word(base, p))
			if size > 8 {
				if value, size = longVarint(value, word(base, p+8)); size > 10 {
					goto giveUp
				}
			}
			*at[uint64](c.Values, slot), p = unzigzag(value), p+size
		case opZigzag32:
			value, size := shortVarint(word(base, p))
			if size > 8 {
				goto giveUp
			}
			*at[uint32](c.Values, slot), p = uint32(unzigzag(uint64(uint32(value)))), p+size
		case opBool:
			value := load[byte](base, p)
			if value > 1 {
				goto giveUp
			}
			*at[byte](c.Values, slot), p = value, p+1
		case opFixed64:
			*at[uint64](c.Values, slot), p = word(base, p), p+8
		case opFixed32:
			*at[uint32](c.Values, slot), p = uint32(word(base, p)), p+4
		case opText, opBytes:
			size := int(load[byte](base, p))
			length := at[int32](c.Values, slot)
			if p++; size >= 0x80 || size > end-p || size >= c.Room-c.Size || *length != 0 {
				goto giveUp
			}
			from, to := unsafe.Add(base, p), unsafe.Add(c.Data, c.Size)
			var seen uint64
			left := size
			for ; left > slack; left -= slack {
				part := (*chunk)(from)
				*(*chunk)(to) = *part
				seen |= (part[0] | part[1] | part[2] | part[3]) & highBits
				from, to = unsafe.Add(from, slack), unsafe.Add(to, slack)
			}
			part, mask := (*chunk)(from), (*chunk)(unsafe.Add(unsafe.Pointer(&firstBytes), slack-left))
			*(*chunk)(to) = *part
			if seen|part[0]&mask[0]|part[1]&mask[1]|part[2]&mask[2]|part[3]&mask[3] != 0 && a.op == opText {
				goto giveUp // not ASCII
			}
			*length, c.Size, p = int32(size), c.Size+size, p+size
		case opMessage:
			size := int(load[byte](base, p))
			if p++; size >= 0x80 {
				long, n := shortVarint(word(base, p-1))
				if n > 8 {
					goto giveUp
				}
				size, p = int(long), p-1+n
			}
			if size > end-p {
				goto giveUp
			}
			m = a.field.message
			m.outerEnd, m.outerRow, m.start = end, row, start
			end, row = p+size, slot
		case opSkipVarint:
			_, size := shortVarint(word(base, p))
			if size > 8 {
				if _, size = longVarint(0, word(base, p+8)); size > 10 {
					goto giveUp
				}
			}
			p += size
		case opSkipBytes:
			size, n := shortVarint(word(base, p))
			if p += n; n > 8 || int(size) > end-p {
				goto giveUp
			}
			p += int(size)
		case opSkip64:
			p += 8
		case opSkip32:
			p += 4
		default:
			goto giveUp
		}
		if p > end {
			goto giveUp
		}
		if c.Valid != nil {
			*at[byte](c.Valid, slot) = 1
		}
		continue

	giveUp:
		// A chosen member may stay chosen: the careful step would choose it too.
		if a.prelude == appendElement {
			a.around.Size--
			*at[uint32](a.around.Values, row)--
		}
		return m, start, end, row
	}
}

// countVarints counts the bytes that end a varint. Slack must follow packed.
func countVarints(packed []byte) int {
	base, count, p := unsafe.Pointer(unsafe.SliceData(packed)), 0, 0
	for ; p+8 <= len(packed); p += 8 {
		count += int(^word(base, p) & highBits >> 7 * 0x0101010101010101 >> 56)
	}
	last := ^word(base, p) & word(unsafe.Pointer(&firstBytes), slack-(len(packed)-p))
	return count + int(last>>7*0x0101010101010101>>56)
}

// unpackVarints fills values, of which packed must hold just as many, followed by
// slack. It returns false at a varint that is too long.
func unpackVarints[T uint32 | uint64](values []T, packed []byte) bool {
	base, p := unsafe.Pointer(unsafe.SliceData(packed)), 0
	for i := range values {
		value, size := shortVarint(word(base, p))
		if size > 8 {
			if value, size = longVarint(value, word(base, p+8)); size > 10 {
				return false
			}
		}
		values[i], p = T(value), p+size
	}
	return true
}
