package orcstream

import (
	"encoding/binary"
	"math/bits"
)

// packSlack is how far pack may write past the end of its result.
const packSlack = 32

// alignedWidth returns the bits that v needs, rounded up to 1, 2, 4 or whole bytes.
// Such widths are faster to write and to read, and they compress better.
func alignedWidth(v uint64) int {
	n := bits.Len64(v | 1)
	switch {
	case n <= 2:
		return n
	case n <= 4:
		return 4
	default:
		return (n + 7) &^ 7
	}
}

// listedWidth rounds a width up to one that has a code.
func listedWidth(n int) int {
	switch {
	case n <= 24:
		return n
	case n <= 32:
		return (n + 1) &^ 1
	default:
		return (n + 7) &^ 7
	}
}

func widthCode(width int) byte {
	switch {
	case width <= 24:
		return byte(width - 1)
	case width <= 32:
		return byte(width/2 + 11)
	default:
		return byte(width/8 + 23)
	}
}

// packPlain writes the low `width` bits of each value, big-endian and without gaps,
// and returns the number of bytes. A value is zigzagged, or else reduced by base.
func packPlain(out []byte, values []int64, base int64, zigzag bool, width int) int {
	up := uint(64-width) & 63
	if width%8 == 0 {
		at := 0
		for _, v := range values {
			coded := uint64(v - base)
			if zigzag {
				coded = Zigzag(v)
			}
			binary.BigEndian.PutUint64(out[at:], coded<<up)
			at += width / 8
		}
		return at
	}
	// Other widths are at most 30, so a value fits behind up to 31 waiting bits.
	var word uint64
	var at int
	var filled uint
	for _, v := range values {
		coded := uint64(v - base)
		if zigzag {
			coded = Zigzag(v)
		}
		word |= coded << up >> (filled & 63)
		if filled += uint(width); filled >= 32 {
			binary.BigEndian.PutUint32(out[at:], uint32(word>>32))
			word, at, filled = word<<32, at+4, filled-32
		}
	}
	binary.BigEndian.PutUint64(out[at:], word)
	return at + int(filled+7)/8
}
