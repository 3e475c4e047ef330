// Package protobuf writes Arrow rows as protobuf messages. The plan is a tree
// that follows the batch's columns, so it is finite even for a recursive type.
package protobuf

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/wirecol/wirecol/encoder/internal/plan"
	"github.com/wirecol/wirecol/encoder/internal/vector"
)

// op selects a field's code in message.write. All but opValue and opRepeated
// are short cuts for a column that has the field's own type.
type op uint8

const (
	opValue    op = iota // the tag, then field.write
	opRepeated           // field.write alone, which writes its own tags
	opVarint64
	opInt32
	opUint32
	opFixed64
	opFixed32
	opBool
	opBytes
	opMessage
)

type field struct {
	column   *vector.Vector
	op       op
	implicit bool // the zero value is left out
	required bool
	yields   bool // in this row, another member of its oneof is written in its place
	tag      uint64
	write    plan.Write
	message  *message // if the column is a struct

	// isDefault reports whether a slot holds what mapping=flink reads for an absent field.
	isDefault func(slot int) bool
	isMessage bool
	rank      int // scratch of yieldDefaults
}

type message struct {
	settings *plan.Settings
	fields   []field    // by number
	oneofs   [][]*field // those with more than one column
	missing  string     // a required field that has no column
}

// write appends the fields of item i, with no length in front.
func (m *message) write(out []byte, i int) ([]byte, error) {
	if m.missing != "" {
		return nil, plan.In(plan.Bad("this required field has no column; required=ignore leaves it out"), m.missing)
	}
	for _, members := range m.oneofs {
		if err := m.choose(members, i); err != nil {
			return nil, err
		}
	}
	fields := m.fields
	for k := range fields {
		f := &fields[k]
		slot := f.column.At(i)
		if slot == vector.Absent || f.yields {
			if f.required {
				return nil, plan.In(plan.Bad("this required field is null; required=ignore leaves it out"), f.column.Name)
			}
			continue
		}
		var n uint64
		var err error
		switch f.op {
		case opVarint64:
			n = f.column.Bits64(slot)
		case opInt32:
			n = uint64(int32(f.column.Bits32(slot)))
		case opUint32:
			n = uint64(f.column.Bits32(slot))
		case opBool:
			if f.column.Bool(slot) {
				n = 1
			}
		case opFixed64:
			if bits := f.column.Bits64(slot); bits != 0 || !f.implicit {
				out = binary.LittleEndian.AppendUint64(plan.AppendVarint(out, f.tag), bits)
			}
			continue
		case opFixed32:
			if bits := f.column.Bits32(slot); bits != 0 || !f.implicit {
				out = binary.LittleEndian.AppendUint32(plan.AppendVarint(out, f.tag), bits)
			}
			continue
		case opBytes:
			if data := f.column.Bytes(slot); len(data) != 0 || !f.implicit {
				if len(data) > m.settings.End-len(out) {
					return nil, plan.ErrTooLarge
				}
				out = append(plan.AppendVarint(plan.AppendVarint(out, f.tag), uint64(len(data))), data...)
			}
			continue
		case opMessage:
			out = append(plan.AppendVarint(out, f.tag), 0)
			start := len(out)
			if out, err = f.message.write(out, slot); err != nil {
				return nil, plan.In(err, f.column.Name)
			}
			out = setLength(out, start)
			continue
		case opRepeated:
			if out, err = f.write(out, slot); err != nil {
				return nil, plan.In(err, f.column.Name)
			}
			continue
		case opValue:
			before := len(out)
			out = plan.AppendVarint(out, f.tag)
			start := len(out)
			if out, err = f.write(out, slot); err != nil {
				return nil, plan.In(err, f.column.Name)
			}
			if f.implicit && isZero(out[start:]) {
				out = out[:before]
			}
			continue
		}
		if n != 0 || !f.implicit {
			out = plan.AppendVarint(plan.AppendVarint(out, f.tag), n)
		}
	}
	return out, nil
}

// yieldDefaults serves Flink's mapping, which reads the absent members of a oneof
// as their defaults. A default gives way to any other value, and a scalar's to a
// message's, since without read_default_values an absent message is null.
func yieldDefaults(members []*field, i int) {
	const absent, scalarDefault, messageDefault, other = 0, 1, 2, 3
	var counts [other + 1]int
	best := absent
	for _, f := range members {
		switch slot := f.column.At(i); {
		case slot == vector.Absent:
			f.rank = absent
		case !f.isDefault(slot):
			f.rank = other
		case f.isMessage:
			f.rank = messageDefault
		default:
			f.rank = scalarDefault
		}
		counts[f.rank]++
		best = max(best, f.rank)
	}
	for _, f := range members {
		f.yields = f.rank < best || best != other && counts[best] > 1
	}
}

// choose checks that item i sets at most one member of a oneof.
func (m *message) choose(members []*field, i int) error {
	if m.settings.Flink {
		yieldDefaults(members, i)
	}
	var chosen *field
	for _, f := range members {
		if f.column.At(i) == vector.Absent || f.yields {
			continue
		}
		if chosen != nil {
			return plan.In(plan.Bad("%s is set too, and a oneof holds only one of its members", chosen.column.Name), f.column.Name)
		}
		chosen = f
	}
	return nil
}

// isZero reports whether a scalar's encoding is that of its zero value. That of
// -0.0 is not.
func isZero(encoded []byte) bool {
	for _, b := range encoded {
		if b != 0 {
			return false
		}
	}
	return true
}

// setLength stores the length of out[start:] in the byte that was left in front
// of it, making room if it takes more than one.
func setLength(out []byte, start int) []byte {
	if size := len(out) - start; size < 0x80 {
		out[start-1] = byte(size)
		return out
	}
	return setLongLength(out, start)
}

func setLongLength(out []byte, start int) []byte {
	size := len(out) - start
	extra := protowire.SizeVarint(uint64(size)) - 1
	out = append(out, make([]byte, extra)...)
	copy(out[start+extra:], out[start:])
	binary.PutUvarint(out[start-1:], uint64(size))
	return out
}

// delimited puts a length in front of what body writes.
func delimited(body plan.Write) plan.Write {
	return func(out []byte, slot int) ([]byte, error) {
		start := len(out) + 1
		out, err := body(append(out, 0), slot)
		if err != nil {
			return nil, err
		}
		return setLength(out, start), nil
	}
}

// grouped puts the end tag of a group behind what body writes.
func grouped(number protowire.Number, body plan.Write) plan.Write {
	return func(out []byte, slot int) ([]byte, error) {
		out, err := body(out, slot)
		if err != nil {
			return nil, err
		}
		return protowire.AppendTag(out, number, protowire.EndGroupType), nil
	}
}
