package column

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

const hashFactor = 0x9e3779b97f4a7c15

// hashKey hashes the last row of a key column.
func hashKey(c *Column, row int) uint32 {
	var h uint64
	switch {
	case c.Layout == Bytes:
		key := c.Tail(c.Len(row))
		for h = uint64(len(key)); len(key) > 8; key = key[8:] {
			h = bits.RotateLeft64((h^binary.LittleEndian.Uint64(key))*hashFactor, 29)
		}
		if len(key) > 0 { // a column has slack after its bytes
			h ^= binary.LittleEndian.Uint64(key[:8]) << (64 - 8*len(key))
		}
		h ^= h >> 32
	case c.Width == 8:
		h = Get[uint64](c, row)
	case c.Width == 4:
		h = uint64(Get[uint32](c, row))
	default:
		h = uint64(Get[uint8](c, row))
	}
	return uint32(h * hashFactor >> 32)
}

// KeyHashes shows cheaply that a small map has no duplicate keys, as almost none has.
type KeyHashes struct {
	slots      *[2 * smallMap]uint64 // a generation, then a hash
	generation uint32                // one for each map, so the slots need no clearing
}

const (
	smallMapBits = 8
	smallMap     = 1 << smallMapBits
)

// MayRepeat must be called after each entry of one map column. It reports whether
// that entry, the last of the given row, may have the key of an earlier one.
func (k *KeyHashes) MayRepeat(list *Column, row int) bool {
	count := list.Len(row)
	if count > smallMap {
		return true
	}
	hash := hashKey(list.Children[0].Children[0], list.Size-1)
	if count == 1 {
		if k.generation++; k.slots == nil || k.generation == 0 {
			k.slots, k.generation = new([2 * smallMap]uint64), 1
		}
	}
	entry := uint64(k.generation)<<32 | uint64(hash)
	for i := hash >> (31 - smallMapBits); ; i = (i + 1) % (2 * smallMap) {
		slot := &k.slots[i%(2*smallMap)]
		if *slot == entry {
			return true
		}
		if uint32(*slot>>32) != k.generation {
			*slot = entry
			return false
		}
	}
}

// Duplicates is the scratch space for finding duplicate keys exactly.
type Duplicates struct {
	starts []int32 // of each key's bytes
	table  []int32 // an entry's index plus 1
	keep   []bool
}

// Scratch space for more entries than this is not kept.
const keptEntries = 1 << 16

// The seed is random, so no input can make the table slow.
var keySeed = maphash.MakeSeed()

// Size returns the bytes that the scratch space holds.
func (d *Duplicates) Size() int { return 4*cap(d.starts) + 4*cap(d.table) + cap(d.keep) }

// Remove leaves the last entry of each key in the last rows of a map column.
func (d *Duplicates) Remove(list *Column, from, to int) {
	count := list.Span(from, to)
	keys := d.findKeys(list.Children[0].Children[0], list.Size-count, list.Size)
	d.keep = slices.Grow(d.keep[:0], count)[:count]
	first := 0
	for row := from; row < to; row++ {
		d.markLast(keys, first, first+list.Len(row))
		first += list.Len(row)
	}
	if slices.Contains(d.keep, false) {
		list.filter(from, to, d.keep)
	}
	if count > keptEntries {
		*d = Duplicates{}
	}
}

// findKeys returns the bytes of the last rows of a key column, and fills starts.
func (d *Duplicates) findKeys(c *Column, from, to int) []byte {
	d.starts = append(d.starts[:0], 0)
	size := 0
	for row := from; row < to; row++ {
		if size += c.Width; c.Layout == Bytes {
			size += c.Len(row)
		}
		d.starts = append(d.starts, int32(size))
	}
	if c.Layout == Bytes {
		return c.Tail(size)
	}
	return c.Raw(from, to)
}

func (d *Duplicates) markLast(keys []byte, from, to int) {
	size := 2 << bits.Len(uint(to-from))
	d.table = slices.Grow(d.table[:0], size)[:size]
	clear(d.table)
	for entry := to - 1; entry >= from; entry-- {
		key := keys[d.starts[entry]:d.starts[entry+1]]
		slot := int(maphash.Bytes(keySeed, key)) & (size - 1)
		for other := d.table[slot]; other != 0; other = d.table[slot] {
			if bytes.Equal(key, keys[d.starts[other-1]:d.starts[other]]) {
				break
			}
			slot = (slot + 1) & (size - 1)
		}
		d.keep[entry] = d.table[slot] == 0
		d.table[slot] = int32(entry + 1)
	}
}
