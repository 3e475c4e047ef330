package column

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/wirecol/wirecol/internal/fault"
)

// Want is what the options columns, schema and explode ask of one place in a
// schema. A format walks its schema with it, so that two uses of one type can differ.
type Want struct {
	Path   string       // dotted, for errors
	Target *arrow.Field // the caller's field, which the column must become exactly; or nil

	keep     [][]string // the paths to keep below here; nil keeps everything
	explode  []string   // the rest of the explode path
	explodes bool       // this place is on the explode path
}

// NewWant returns the Want of the root. Each argument may be empty.
func NewWant(columns []string, explode string, target *arrow.Schema) Want {
	var w Want
	for _, path := range columns {
		w.keep = append(w.keep, strings.Split(path, "."))
	}
	if explode != "" {
		w.explode, w.explodes = strings.Split(explode, "."), true
	}
	if target != nil {
		w.Target = &arrow.Field{Type: arrow.StructOf(target.Fields()...)}
	}
	return w
}

// Member is a wanted field of a record.
type Member struct {
	Index int // among the names given to Members
	Want
}

// Members returns the wanted fields of a record, in the order of their columns.
func (w Want) Members(names []string) ([]Member, error) {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
	}
	for _, path := range w.keep {
		if _, ok := index[path[0]]; !ok {
			return nil, w.noSuchField("columns", path[0], names)
		}
	}
	var members []Member
	if w.Target == nil {
		for i, name := range names {
			if member, wanted := w.member(name); wanted {
				members = append(members, Member{i, member})
			}
		}
	} else {
		target, ok := w.Target.Type.(*arrow.StructType)
		if !ok {
			return nil, w.Mismatch("a record", "struct")
		}
		for _, field := range target.Fields() {
			i, ok := index[field.Name]
			if !ok {
				return nil, w.noSuchField("schema", field.Name, names)
			}
			member, _ := w.member(field.Name)
			if member.Target = &field; len(target.FieldIndices(field.Name)) > 1 {
				return nil, fault.New(fault.BadSchema, "option schema: column %q appears twice", member.Path)
			}
			members = append(members, Member{i, member})
		}
	}
	return members, w.checkExplode(members, names)
}

func (w Want) member(name string) (member Want, wanted bool) {
	member.Path = w.join(name)
	if len(w.explode) > 0 && w.explode[0] == name {
		member.explode, member.explodes = w.explode[1:], true
	}
	for _, path := range w.keep {
		if path[0] != name {
			continue
		}
		if len(path) == 1 {
			member.keep = nil
			return member, true
		}
		member.keep = append(member.keep, path[1:])
	}
	return member, w.keep == nil || member.keep != nil
}

func (w Want) checkExplode(members []Member, names []string) error {
	switch {
	case len(w.explode) == 0:
		return w.checkExplodeEnd()
	case !slices.Contains(names, w.explode[0]):
		return w.noSuchField("explode", w.explode[0], names)
	case !slices.ContainsFunc(members, func(m Member) bool { return m.explodes }):
		return fault.New(fault.BadSchema, "option explode: field %q is not selected; keep at least one column of it",
			w.join(w.explode[0]))
	}
	return nil
}

func (w Want) checkExplodeEnd() error {
	if w.explodes {
		return fault.New(fault.BadSchema, "option explode: the path must end at a repeated field, and %q is not one", w.Path)
	}
	return nil
}

// ReachesInside reports whether an option names a field below this place.
func (w Want) ReachesInside() bool { return w.keep != nil || len(w.explode) > 0 }

// Leaf returns the field of a column that has no fields below it: the caller's,
// whose type the format must then check, or else a nullable one of type t.
func (w Want) Leaf(name string, t arrow.DataType, metadata arrow.Metadata) (arrow.Field, error) {
	if w.keep != nil {
		return arrow.Field{}, w.noSuchField("columns", w.keep[0][0], nil)
	}
	if len(w.explode) > 0 {
		return arrow.Field{}, w.noSuchField("explode", w.explode[0], nil)
	}
	return w.field(name, t, metadata), w.checkExplodeEnd()
}

func (w Want) field(name string, t arrow.DataType, metadata arrow.Metadata) arrow.Field {
	if w.Target != nil {
		return *w.Target
	}
	return arrow.Field{Name: name, Type: t, Nullable: true, Metadata: metadata}
}

// Struct returns the Spec of a record, whose children follow Members.
func (w Want) Struct(name string, metadata arrow.Metadata, children []*Spec) *Spec {
	s := &Spec{Layout: Struct, Children: children}
	s.Field = w.field(name, arrow.StructOf(s.Fields()...), metadata)
	return s
}

// Element returns the Want of a list's element.
func (w Want) Element() (Want, error) {
	element := w
	element.explodes = len(w.explode) > 0
	if w.Target == nil || w.explodes {
		return element, nil
	}
	if id := w.Target.Type.ID(); id != arrow.LIST && id != arrow.LARGE_LIST {
		return w, w.Mismatch("a list", "list or large_list")
	}
	field := w.Target.Type.(arrow.ListLikeType).ElemField()
	element.Target = &field
	return element, nil
}

// List returns the Spec of a list, whose element follows Element.
func (w Want) List(name string, metadata arrow.Metadata, element *Spec) *Spec {
	return w.repeated(name, arrow.ListOfField(element.Field), metadata, element)
}

func (w Want) repeated(name string, t arrow.DataType, metadata arrow.Metadata, element *Spec) *Spec {
	if w.explodes {
		t = element.Field.Type
		metadata = arrow.NewMetadata(slices.Concat(metadata.Keys(), element.Field.Metadata.Keys()),
			slices.Concat(metadata.Values(), element.Field.Metadata.Values()))
	}
	return &Spec{Field: w.field(name, t, metadata), Layout: List, Children: []*Spec{element}, exploded: w.explodes}
}

// Entry returns the Wants of a map's key and value. Paths lead into the value,
// with or without a step named value.
func (w Want) Entry() (key, value Want, err error) {
	key, value = Want{Path: w.join("key")}, Want{Path: w.join("value")}
	if len(w.explode) > 0 {
		value.explode, value.explodes = pastValue(w.explode), true
	}
	for _, path := range w.keep {
		if value.keep = append(value.keep, pastValue(path)); len(pastValue(path)) == 0 {
			value.keep = nil
			break
		}
	}
	if w.Target == nil {
		return key, value, nil
	}
	entry, ok := w.entryType().(*arrow.StructType)
	if !ok || entry.NumFields() != 2 || entry.Field(0).Name != "key" || entry.Field(1).Name != "value" {
		return key, value, w.Mismatch("a map", "map, or a list of struct<key, value>; once exploded, that struct")
	}
	if t, ok := w.Target.Type.(*arrow.MapType); ok && t.KeysSorted {
		return key, value, w.Mismatch("a map whose keys come in any order", "a map that does not claim sorted keys")
	}
	fields := entry.Fields()
	key.Target, value.Target = &fields[0], &fields[1]
	return key, value, nil
}

func (w Want) entryType() arrow.DataType {
	if w.explodes {
		return w.Target.Type
	}
	if id := w.Target.Type.ID(); id == arrow.MAP || id == arrow.LIST || id == arrow.LARGE_LIST {
		return w.Target.Type.(arrow.ListLikeType).Elem()
	}
	return nil
}

func pastValue(path []string) []string {
	if path[0] == "value" {
		return path[1:]
	}
	return path
}

// Map returns the Spec of a map: a list of a struct of key and value, which
// follow Entry and are named so.
func (w Want) Map(name string, metadata arrow.Metadata, key, value *Spec) *Spec {
	key.Field.Nullable = false
	entry := Want{}.Struct("entries", arrow.Metadata{}, []*Spec{key, value})
	entry.Field.Nullable = false
	s := w.repeated(name, arrow.MapOfFields(key.Field, value.Field), metadata, entry)
	s.keyed = true
	return s
}

// Mismatch returns the error of a target type that the field cannot become.
func (w Want) Mismatch(fieldIs, valid string) error {
	return fault.New(fault.BadSchema, "option schema: field %q is %s, which cannot become %s; it can become %s",
		w.Path, fieldIs, w.Target.Type, valid)
}

func (w Want) noSuchField(option, name string, names []string) error {
	there := fmt.Sprintf("%q is a single column, with no fields", w.Path)
	if names != nil {
		there = "the fields there are " + strings.Join(names, ", ")
	}
	return fault.New(fault.BadSchema, "option %s: there is no field %q; %s", option, w.join(name), there)
}

func (w Want) join(name string) string {
	if w.Path == "" {
		return name
	}
	return w.Path + "." + name
}

// IsText reports whether a Bytes or Named column can become t, as text.
func IsText(t arrow.DataType) bool {
	id := valueType(t).ID()
	return id == arrow.STRING || id == arrow.LARGE_STRING || id == arrow.STRING_VIEW
}

// IsBinary reports whether a Bytes column can become t, as binary.
func IsBinary(t arrow.DataType) bool {
	id := valueType(t).ID()
	return id == arrow.BINARY || id == arrow.LARGE_BINARY || id == arrow.BINARY_VIEW
}

func valueType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t
}
