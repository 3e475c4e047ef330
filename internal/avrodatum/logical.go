package avrodatum

import (
	"bytes"
	"encoding/hex"
	"math/big"
)

// UUIDText is the length of a UUID as text.
const UUIDText = 36

// AppendUUID appends the text of a UUID's 16 bytes.
func AppendUUID(out, id []byte) []byte {
	out = hex.AppendEncode(out, id[:4])
	for _, group := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		out = hex.AppendEncode(append(out, '-'), group)
	}
	return out
}

// TrimDecimal drops the leading bytes that only repeat the sign of a big-endian
// number in two's complement.
func TrimDecimal(digits []byte) []byte {
	for len(digits) > 1 && digits[0] == byte(int8(digits[1])>>7) {
		digits = digits[1:]
	}
	return digits
}

// TwosComplement returns the shortest big-endian form of n.
func TwosComplement(n *big.Int) []byte {
	size := n.BitLen()/8 + 1
	if n.Sign() < 0 {
		n = new(big.Int).Add(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	return TrimDecimal(n.FillBytes(make([]byte, size)))
}

// DecimalBound is the least and the greatest number of a precision.
type DecimalBound struct{ low, high []byte }

// NewDecimalBound returns the bound of a precision.
func NewDecimalBound(precision int) DecimalBound {
	high := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	high.Sub(high, big.NewInt(1))
	return DecimalBound{TwosComplement(new(big.Int).Neg(high)), TwosComplement(high)}
}

// Holds reports whether a trimmed number, which is not empty, is within the bound.
func (b DecimalBound) Holds(digits []byte) bool {
	if digits[0] >= 0x80 {
		return len(digits) < len(b.low) || len(digits) == len(b.low) && bytes.Compare(digits, b.low) >= 0
	}
	return len(digits) < len(b.high) || len(digits) == len(b.high) && bytes.Compare(digits, b.high) <= 0
}
