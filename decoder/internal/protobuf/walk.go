package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/wirecol/wirecol/internal/fault"
)

// walker reads a message by its descriptor, for a column that keeps it whole. It
// only checks the bytes, or fills a dynamic message too. proto.Unmarshal would not
// do: it treats closed enums as open, and its errors have no place.
type walker struct {
	*reader
	building bool // a dynamic message will be made of what is checked, so count its memory
	sawAny   bool
}

const (
	anyName = "google.protobuf.Any"

	// About what a dynamic message takes for each value, where the wire may take 2 bytes.
	dynamicValueSize = 256
)

// nested reads a message or group whose tag has been read, and returns its fields' bytes.
func (w *walker) nested(s *scanner, tag uint32, desc protoreflect.MessageDescriptor, into protoreflect.Message, depth int) ([]byte, *flaw) {
	inner, closing := *s, endTag(tag)
	if protowire.Type(tag&7) == protowire.BytesType {
		end, bad := inner.length()
		if bad != nil {
			return nil, bad
		}
		inner.end, closing = end, 0
	}
	if depth > w.MaxDepth {
		return nil, tooDeep(s.start, w.MaxDepth)
	}
	first := inner.p
	last, bad := w.fields(&inner, closing, desc, into, depth)
	if bad != nil {
		return nil, bad
	}
	s.p = inner.p
	return s.bytes[first:last], nil
}

// fields reads up to the closing tag, or if that is 0 to the end, and returns where that is.
func (w *walker) fields(s *scanner, closing uint32, desc protoreflect.MessageDescriptor, into protoreflect.Message, depth int) (int, *flaw) {
	w.sawAny = w.sawAny || desc.FullName() == anyName
	opening := s.start
	for s.p < s.end {
		tag, bad := s.tag()
		if bad != nil || tag == closing {
			return s.start, bad
		}
		fd, wire := w.find(desc, protowire.Number(tag>>3)), protowire.Type(tag&7)
		switch {
		case fd != nil && wire == wireType(fd.Kind()):
			bad = w.value(s, tag, fd, into, depth)
		case fd != nil && wire == protowire.BytesType && fd.IsList() && packable(fd.Kind()):
			bad = w.packed(s, fd, into)
		default:
			fd, bad = nil, s.skip(tag, depth, w.MaxDepth)
		}
		if bad != nil && fd != nil {
			bad.path = joinPath(string(fd.Name()), bad.path)
		}
		if bad != nil {
			return 0, bad
		}
	}
	if closing != 0 {
		return 0, unendedGroup(opening)
	}
	return s.p, nil
}

func (w *walker) find(desc protoreflect.MessageDescriptor, number protowire.Number) protoreflect.FieldDescriptor {
	if fd := desc.Fields().ByNumber(number); fd != nil || w.Flink || !desc.ExtensionRanges().Has(number) {
		return fd
	}
	extension, err := w.schema.Types.FindExtensionByNumber(desc.FullName(), number)
	if err != nil {
		return nil
	}
	return extension.TypeDescriptor()
}

func (w *walker) packed(s *scanner, fd protoreflect.FieldDescriptor, into protoreflect.Message) *flaw {
	end, bad := s.length()
	for run := (scanner{s.bytes, s.p, end, s.start}); bad == nil && run.p < end; {
		bad = w.value(&run, uint32(wireType(fd.Kind())), fd, into, 0)
	}
	s.p = end
	return bad
}

func (w *walker) value(s *scanner, tag uint32, fd protoreflect.FieldDescriptor, into protoreflect.Message, depth int) *flaw {
	if w.building {
		if w.wholeValues++; w.wholeValues > w.MaxBatchBytes/dynamicValueSize {
			return &flaw{code: fault.OverLimit, offset: s.start, reason: fmt.Sprintf(
				"converting the message would take more memory than max_batch_bytes=%d", w.MaxBatchBytes)}
		}
	}
	if fd.Message() != nil {
		return w.message(s, tag, fd, into, depth+1)
	}
	var value protoreflect.Value
	if packable(fd.Kind()) {
		raw, bad := s.number(wireType(fd.Kind()))
		if bad != nil || into == nil {
			return bad
		}
		if value = numberValue(fd.Kind(), widen(fd.Kind(), raw)); w.isUnknown(fd, value) && !fd.ContainingMessage().IsMapEntry() {
			return nil
		}
	} else {
		bytes, bad := s.delimited()
		if bad == nil && fd.Kind() == protoreflect.StringKind && !utf8.Valid(bytes) {
			if rule := w.textRule(fd); rule == verify {
				bad = notUTF8(s.start)
			} else {
				bytes = replaceInvalid(nil, bytes, rule)
			}
		}
		if bad != nil || into == nil {
			return bad
		}
		if value = protoreflect.ValueOfBytes(bytes); fd.Kind() == protoreflect.StringKind {
			value = protoreflect.ValueOfString(string(bytes))
		}
	}
	if fd.IsList() {
		into.Mutable(fd).List().Append(value)
	} else {
		into.Set(fd, value)
	}
	return nil
}

func (w *walker) isUnknown(fd protoreflect.FieldDescriptor, value protoreflect.Value) bool {
	return fd.Enum() != nil && w.isClosed(fd) && fd.Enum().Values().ByNumber(value.Enum()) == nil
}

func (w *walker) message(s *scanner, tag uint32, fd protoreflect.FieldDescriptor, into protoreflect.Message, depth int) *flaw {
	var child protoreflect.Message
	switch {
	case into == nil:
	case fd.IsMap():
		child = dynamicpb.NewMessage(fd.Message())
	case fd.IsList():
		child = into.Mutable(fd).List().AppendMutable().Message()
	default:
		child = into.Mutable(fd).Message()
	}
	if _, bad := w.nested(s, tag, fd.Message(), child, depth); bad != nil || into == nil || !fd.IsMap() {
		return bad
	}
	value := child.Get(fd.MapValue())
	if enum := fd.MapValue().Enum(); enum != nil && !child.Has(fd.MapValue()) {
		value = protoreflect.ValueOfEnum(enum.Values().Get(0).Number())
	} else if fd.MapValue().Message() != nil {
		value = child.Mutable(fd.MapValue())
	}
	if !w.isUnknown(fd.MapValue(), value) {
		into.Mutable(fd).Map().Set(child.Get(fd.MapKey()).MapKey(), value)
	}
	return nil
}

func numberValue(kind protoreflect.Kind, value uint64) protoreflect.Value {
	switch kind {
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(value != 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(value))
	case protoreflect.FloatKind:
		return protoreflect.ValueOfFloat32(math.Float32frombits(uint32(value)))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOfFloat64(math.Float64frombits(value))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOfInt32(int32(value))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOfUint32(uint32(value))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOfUint64(value)
	}
	return protoreflect.ValueOfInt64(int64(value))
}

// openAnys reads what each Any holds, and packs it again. protojson opens them
// with no bound on depth or memory, so it must only meet bytes that have passed ours.
func (w *walker) openAnys(m protoreflect.Message, depth int) *flaw {
	desc := m.Descriptor()
	if desc.FullName() != anyName || !hasFields(desc, protoreflect.StringKind, protoreflect.BytesKind) {
		return eachChild(m, func(child protoreflect.Message) *flaw { return w.openAnys(child, depth+1) })
	}
	url, packed := desc.Fields().ByNumber(1), desc.Fields().ByNumber(2)
	t, err := w.schema.Types.FindMessageByURL(m.Get(url).String())
	if err != nil {
		return nil //nolint:nilerr // protojson reports it, unless the Any is empty
	}
	if depth >= w.MaxDepth {
		return tooDeep(0, w.MaxDepth)
	}
	wire, inner := m.Get(packed).Bytes(), t.New()
	w.building = true
	w.wholeValues += len(wire) / dynamicValueSize
	_, bad := w.fields(&scanner{bytes: wire, end: len(wire)}, 0, t.Descriptor(), inner, depth+1)
	if bad != nil && bad.code != fault.OverLimit {
		return notJSON("in an Any, " + bad.reason)
	}
	if bad == nil {
		bad = w.openAnys(inner, depth+1)
	}
	if bad != nil {
		return bad
	}
	if wire, err = (proto.MarshalOptions{AllowPartial: true}).Marshal(inner.Interface()); err != nil {
		return notJSON(err.Error())
	}
	m.Set(packed, protoreflect.ValueOfBytes(wire))
	return nil
}

// eachChild visits the messages directly within m, in a fixed order, up to the first flaw.
func eachChild(m protoreflect.Message, visit func(protoreflect.Message) *flaw) *flaw {
	var fields []protoreflect.FieldDescriptor
	for fd := range m.Range {
		if fd.Message() != nil && (!fd.IsMap() || fd.MapValue().Message() != nil) {
			fields = append(fields, fd)
		}
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) })
	for _, fd := range fields {
		for i, child := range messagesIn(fd, m.Get(fd)) {
			if bad := visit(child); bad != nil {
				if !fd.IsList() {
					i = none
				}
				bad.path = joinPath(indexed(string(fd.Name()), i), bad.path)
				return bad
			}
		}
	}
	return nil
}

func messagesIn(fd protoreflect.FieldDescriptor, value protoreflect.Value) (messages []protoreflect.Message) {
	switch {
	case fd.IsList():
		for i := range value.List().Len() {
			messages = append(messages, value.List().Get(i).Message())
		}
	case fd.IsMap():
		var keys []protoreflect.MapKey
		for key := range value.Map().Range {
			keys = append(keys, key)
		}
		slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			messages = append(messages, value.Map().Get(key).Message())
		}
	default:
		messages = append(messages, value.Message())
	}
	return messages
}
