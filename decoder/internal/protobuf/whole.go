package protobuf

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/wirecol/wirecol/internal/fault"
)

// readWhole checks one piece of a message that is kept whole, and adds it to the
// row's bytes. What needs all the pieces waits for settleWhole.
func (r *reader) readWhole(f *field, tag uint32) *flaw {
	start := r.start
	w := walker{reader: r, building: f.whole.json || f.whole.required}
	piece, bad := w.nested(&r.scanner, tag, f.whole.desc, nil, f.whole.depth)
	if bad != nil {
		return bad
	}
	slot := r.slotOf(f)
	if f.values.AppendBytes(slot, piece); w.building {
		r.suspects.addField(f, slot, start)
	}
	return nil
}

// settleWhole checks the root message's rows of a column of whole messages, and
// rewrites them if they are to be JSON.
func (r *reader) settleWhole(f *field) (int, *flaw) {
	c := f.values
	from, to := r.rowsOfValues(f)
	r.scratch = append(r.scratch[:0], c.Tail(c.Span(from, to))...)
	sizes := make([]int, to-from)
	for row := from; row < to; row++ {
		if sizes[row-from] = none; f.isSet(row) {
			sizes[row-from] = c.Len(row)
		}
	}
	c.Clear(from, to)

	rest := r.scratch
	for i, size := range sizes {
		if size == none {
			continue
		}
		value, bad := r.finalForm(f.whole, rest[:size])
		if bad != nil {
			return from + i, bad
		}
		c.PutBytes(from+i, value)
		rest = rest[size:]
	}
	return 0, nil
}

func (r *reader) finalForm(whole *wholePlan, wire []byte) ([]byte, *flaw) {
	if !whole.json && !whole.required {
		return wire, nil
	}
	w, m := walker{reader: r}, dynamicpb.NewMessage(whole.desc)
	if _, bad := w.fields(&scanner{bytes: wire, end: len(wire)}, 0, whole.desc, m, whole.depth); bad != nil {
		return nil, bad
	}
	if whole.required {
		if bad := findMissing(m); bad != nil {
			return nil, bad
		}
	}
	if !whole.json {
		return wire, nil
	}
	if w.sawAny {
		if bad := w.openAnys(m, whole.depth); bad != nil {
			return nil, bad
		}
	}
	if fd := w.shadowed; fd != nil {
		return nil, notJSON(fmt.Sprintf("%s has the JSON name %q, like an earlier field", fd.FullName(), fd.JSONName()))
	}
	text, err := r.marshalJSON(m)
	if err != nil {
		return nil, notJSON(err.Error())
	}
	return text, nil
}

// isShadowed reports whether a field's JSON would be read as an earlier field's.
// proto2 lets foo_bar and fooBar stand side by side.
func isShadowed(fd protoreflect.FieldDescriptor) bool {
	return !fd.IsExtension() && fd.ContainingMessage().Fields().ByJSONName(fd.JSONName()).Number() != fd.Number()
}

func notJSON(cause string) *flaw {
	// protobuf-go varies its errors' prefix from build to build, on purpose.
	cause = strings.TrimLeft(strings.TrimPrefix(cause, "proto:"), " \u00a0")
	return &flaw{code: fault.NotJSON, reason: "the value has no JSON form (" + cause +
		"); recursive=bytes keeps it, with well_known=struct for a Struct or Value"}
}

func (r *reader) marshalJSON(m *dynamicpb.Message) (text []byte, err error) {
	defer func() {
		// protojson trusts that a type with a well-known name has that type's fields.
		if p := recover(); p != nil {
			err = fmt.Errorf("a well-known type is declared with other fields: %v", p)
		}
	}()
	text, err = protojson.MarshalOptions{AllowPartial: true, Resolver: r.schema.Types}.Marshal(m)
	return withoutSpaces(text), err
}

// withoutSpaces removes the spaces that protojson adds at random. Unlike
// json.Compact it works in place, and has no limit on depth.
func withoutSpaces(text []byte) []byte {
	out, quoted, escaped := text[:0], false, false
	for _, b := range text {
		switch {
		case escaped:
			escaped = false
		case b == '\\':
			escaped = true
		case b == '"':
			quoted = !quoted
		case b == ' ' && !quoted:
			continue
		}
		out = append(out, b)
	}
	return out
}
