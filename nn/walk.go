package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

// A role says what a tensor is to its model. Where two apply, the later wins.
type role int

const (
	trained role = iota
	frozen
	buffer
)

// A member is one place in a model that holds a tensor.
type member struct {
	Parameter
	role role
	set  func(*tensor.Tensor) // nil if the model was passed by value, so that it cannot change
}

// A place is where a walk has got to.
type place struct {
	name string
	role role

	// store writes a changed value back to what holds it. It is for the copies that a map or
	// an interface gives out, and nil where a change would not reach the caller's model.
	store func()
}

func (p place) child(name string) place {
	if p.name != "" {
		name = p.name + "." + name
	}
	p.name = name
	return p
}

// A walker finds the members of a model.
type walker struct {
	members []member
	names   map[string]bool
	open    map[any]bool // the pointers on the way to the present place, which end a cycle
}

// members lists a model's tensors in the order of its fields.
func members(model any) ([]member, error) {
	w := walker{names: map[string]bool{}, open: map[any]bool{}}
	if err := w.walk(reflect.ValueOf(model), place{}); err != nil {
		return nil, err
	}
	if len(w.members) == 0 {
		return nil, argumentError("the model, a %T, holds no tensors", model)
	}
	return w.members, nil
}

var tensorType = reflect.TypeFor[*tensor.Tensor]()

func (w *walker) walk(v reflect.Value, at place) error {
	if !v.IsValid() || !mayHoldTensors(v.Type(), true, nil) || v.IsZero() {
		return nil
	}
	switch {
	case v.Type() == tensorType:
		return w.add(v, at)
	case v.Kind() == reflect.Struct:
		return w.walkFields(v, at)
	case v.Kind() == reflect.Interface:
		return w.walkCopy(v.Elem(), at, v.Set)
	case v.Kind() == reflect.Map:
		return w.walkMap(v, at)
	case v.Kind() == reflect.Pointer:
		if pointer := v.Interface(); !w.open[pointer] {
			w.open[pointer], at.store = true, func() {}
			defer delete(w.open, pointer)
			return w.walk(v.Elem(), at)
		}
		return nil
	case v.Kind() == reflect.Slice:
		at.store = func() {}
	}
	for i := range v.Len() {
		if err := w.walk(v.Index(i), at.child(strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}

// walkCopy walks a value that cannot be changed where it is, but can be put back whole.
func (w *walker) walkCopy(v reflect.Value, at place, put func(reflect.Value)) error {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	if outer := at.store; outer != nil {
		at.store = func() { put(copied); outer() }
	}
	return w.walk(copied, at)
}

func (w *walker) walkMap(v reflect.Value, at place) error {
	if v.Type().Key().Kind() != reflect.String {
		return argumentError("%s is a map whose keys are not strings", cmp.Or(at.name, "the model"))
	}
	at.store = func() {}
	for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }) {
		if err := w.walkCopy(v.MapIndex(key), at.child(key.String()), func(changed reflect.Value) { v.SetMapIndex(key, changed) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) walkFields(v reflect.Value, at place) error {
	for field, value := range v.Fields() {
		tag := field.Tag.Get("nn")
		if tag == "-" {
			continue
		}
		name, option, _ := strings.Cut(tag, ",")
		inner, isEmbedded := at.child(cmp.Or(name, snakeCase(field.Name))), field.Anonymous && field.Type != tensorType
		if isEmbedded && name == "" {
			inner = at
		}
		role, known := map[string]role{"": trained, "frozen": frozen, "buffer": buffer}[option]
		if inner.role = max(inner.role, role); !known {
			return argumentError(`the tag of %v.%s has the option %q, which is neither "frozen" nor "buffer"`, v.Type(), field.Name, option)
		}
		if field.IsExported() || isEmbedded && field.Type.Kind() == reflect.Struct {
			if err := w.walk(value, inner); err != nil {
				return err
			}
		} else if mayHoldTensors(field.Type, false, nil) && !value.IsZero() {
			return argumentError("%v.%s holds tensors, but is unexported: export it, or tag it `nn:\"-\"`", v.Type(), field.Name)
		}
	}
	return nil
}

func (w *walker) add(v reflect.Value, at place) error {
	m := member{Parameter: Parameter{at.name, v.Interface().(*tensor.Tensor)}, role: at.role}
	if err := m.Value.Err(); err != nil && m.Value.Device() == nil {
		return fmt.Errorf("%s: %w", at.name, err)
	}
	if w.names[at.name] {
		return argumentError("two of the model's tensors are named %q", at.name)
	}
	if !m.Value.DType().IsFloat() {
		m.role = buffer
	}
	if at.store != nil {
		m.set = func(t *tensor.Tensor) { v.Set(reflect.ValueOf(t)); at.store() }
	}
	w.members, w.names[at.name] = append(w.members, m), true
	return nil
}

// mayHoldTensors reports whether a value of some type can have a model's tensors in it.
// An interface can if viaInterfaces is set. The types on the way to it are in seen.
func mayHoldTensors(t reflect.Type, viaInterfaces bool, seen []reflect.Type) bool {
	isOpaque := t == reflect.TypeFor[Random]() || t.PkgPath() == reflect.TypeFor[ops.Scope]().PkgPath() || t.PkgPath() == tensorType.Elem().PkgPath()
	if t == tensorType || isOpaque || slices.Contains(seen, t) {
		return t == tensorType
	}
	seen = append(seen, t)
	switch t.Kind() {
	case reflect.Interface:
		return viaInterfaces
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return mayHoldTensors(t.Elem(), viaInterfaces, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("nn") != "-" && mayHoldTensors(field.Type, viaInterfaces && (field.IsExported() || field.Anonymous), seen) {
				return true
			}
		}
	}
	return false
}

// A word starts at a capital after a small letter or a digit, and at the last capital of an
// acronym that a word follows.
var afterWord, afterAcronym = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})`), regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll})`)

func snakeCase(name string) string {
	return strings.ToLower(afterAcronym.ReplaceAllString(afterWord.ReplaceAllString(name, "${1}_$2"), "${1}_$2"))
}
