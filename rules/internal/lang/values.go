package lang

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/unstick-dev/unstick/rules/internal/mirror"
	"github.com/unstick-dev/unstick/rules/internal/packed"
)

// read shows a packed value to CEL as its shape says. An absent one reads as empty.
func read(doc packed.Value, as *shape) ref.Val {
	switch as.kind() {
	case types.StructKind:
		return &record{doc: doc, shape: as}
	case types.StringKind:
		return types.String(doc.Text())
	case types.IntKind:
		return types.Int(doc.Int())
	case types.DoubleKind:
		return types.Double(doc.Float())
	case types.BoolKind:
		return types.Bool(doc.True())
	case types.TimestampKind:
		return types.Timestamp{Time: doc.Time()}
	case types.MapKind:
		return &mapping{doc: doc, element: as.element}
	case types.ListKind:
		var items []ref.Val
		for item := range doc.Items() {
			items = append(items, read(item, as.element))
		}
		return list(items)
	}
	switch {
	case doc.Exists():
		return read(doc, shapeOfConstant(doc))
	case as == intOrStringShape:
		return types.IntZero
	case as == sectionShape:
		return read(doc, dynMapShape)
	}
	return types.NullValue
}

func list(items []ref.Val) traits.Lister { return types.NewRefValList(types.DefaultTypeAdapter, items) }

// record is a struct of the API, or a whole object.
type record struct {
	doc   packed.Value
	shape *shape
	// object and scope are set for a whole object, which joins start from.
	object *mirror.Object
	scope  *Scope
	// repeats and scope are set for an event.
	repeats *mirror.Topic
}

func (r *record) field(name ref.Val) (string, packed.Value) {
	text, _ := name.(types.String)
	if r.repeats != nil && slices.Contains(recurring, string(text)) {
		r.awaitRepeats()
	}
	return string(text), r.doc.Get(r.shape.key(string(text)))
}

// Get also gives a field that the shape lacks, which is how dyn() reaches one.
func (r *record) Get(name ref.Val) ref.Val {
	key, value := r.field(name)
	if known := r.shape.fields[key]; known != nil {
		return read(value, known)
	}
	if value == "" {
		return types.NewErr("no such key: %v", name)
	}
	return read(value, dynShape)
}

func (r *record) IsSet(name ref.Val) ref.Val {
	_, value := r.field(name)
	return types.Bool(value.Exists())
}

func (r *record) Equal(other ref.Val) ref.Val {
	that, same := other.(*record)
	if same && r.object != nil && that.object != nil {
		return types.Bool(r.object == that.object)
	}
	return types.Bool(same && (r.whole() == that.whole() || reflect.DeepEqual(r.Value(), that.Value())))
}

func (r *record) IsZeroValue() bool { return !r.doc.Exists() }
func (r *record) Type() ref.Type    { return r.shape.celType }

func (r *record) Value() any { return r.whole().Native() }

// whole is for whoever reads all of a record.
func (r *record) whole() packed.Value {
	r.awaitRepeats()
	return r.doc
}

func (r *record) ConvertToType(to ref.Type) ref.Val { return convertToType(r, to) }

func (r *record) ConvertToNative(to reflect.Type) (any, error) { return convertToNative(r, to) }

func convertToType(value ref.Val, to ref.Type) ref.Val {
	if own, ok := value.Type().(*types.Type); ok && to == types.TypeType {
		return own
	}
	if to.TypeName() == value.Type().TypeName() {
		return value
	}
	return types.NewErr("cannot convert %s to %s", value.Type().TypeName(), to.TypeName())
}

func convertToNative(value ref.Val, to reflect.Type) (any, error) {
	if native := value.Value(); native != nil && reflect.TypeOf(native).AssignableTo(to) {
		return native, nil
	}
	return nil, fmt.Errorf("cannot convert %s to %s", value.Type().TypeName(), to)
}

// mapping is a JSON object that CEL sees as a map. It iterates in key order,
// so that the same object always gives the same evidence.
type mapping struct {
	doc     packed.Value
	element *shape
}

func (m *mapping) Find(key ref.Val) (ref.Val, bool) {
	if name, ok := key.(types.String); ok {
		if value := m.doc.Get(string(name)); value != "" {
			return read(value, m.element), true
		}
	}
	return nil, false
}

func (m *mapping) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key)
}

func (m *mapping) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m *mapping) keys() []string {
	var keys []string
	for key := range m.doc.Fields() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (m *mapping) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, m.keys()).Iterator()
}

func (m *mapping) Size() ref.Val { return types.Int(len(m.keys())) }

func (m *mapping) Equal(other ref.Val) ref.Val {
	that, isMap := other.(traits.Mapper)
	if !isMap || that.Size() != m.Size() {
		return types.False
	}
	for key, value := range m.doc.Fields() {
		if theirs, found := that.Find(types.String(key)); !found || types.Equal(read(value, m.element), theirs) != types.True {
			return types.False
		}
	}
	return types.True
}

func (m *mapping) IsZeroValue() bool { return m.Size() == types.IntZero }
func (m *mapping) Type() ref.Type    { return types.MapType }
func (m *mapping) Value() any        { return m.doc.Native() }

func (m *mapping) ConvertToType(to ref.Type) ref.Val { return convertToType(m, to) }

func (m *mapping) ConvertToNative(to reflect.Type) (any, error) { return convertToNative(m, to) }

// entryOrEmpty indexes a map. In one of the API, such as labels, a missing key
// reads as empty like a missing field, where plain CEL would fail.
func entryOrEmpty(container, key ref.Val) ref.Val {
	if m, ours := container.(*mapping); ours && m.element != dynShape {
		if value, found := m.Find(key); found {
			return value
		}
		return read("", m.element)
	}
	if indexer, ok := container.(traits.Indexer); ok {
		return indexer.Get(key)
	}
	return types.MaybeNoSuchOverloadErr(container)
}
