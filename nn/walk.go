package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

	// unexported is set at and below an unexported field, where values can only be looked at.
	unexported bool

	// refusal says why no tensor may be here. It is the walk's error if one is found.
	refusal error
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
	open    map[reference]bool // those on the way to the present place, which end a cycle
}

// A reference identifies a pointer, a map or a slice.
type reference struct {
	of      reflect.Type
	address uintptr
	length  int
}

func referenceTo(v reflect.Value) reference {
	if v.Kind() == reflect.Slice {
		return reference{v.Type(), v.Pointer(), v.Len()}
	}
	return reference{of: v.Type(), address: v.Pointer()}
}

// members lists a model's tensors in the order of its fields.
func members(model any) ([]member, error) {
	w := walker{names: map[string]bool{}, open: map[reference]bool{}}
	if err := w.walk(reflect.ValueOf(model), place{}); err != nil {
		return nil, err
	}
	if len(w.members) == 0 {
		return nil, argumentError("the model, a %T, holds no tensors", model)
	}
	return w.members, nil
}

func (w *walker) walk(v reflect.Value, at place) error {
	if !v.IsValid() || !mayHoldTensors(v.Type(), !at.unexported, nil) || v.IsZero() {
		return nil
	}
	if v.Type() == tensorType {
		return w.add(v, at)
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		r := referenceTo(v)
		if w.open[r] {
			return nil
		}
		w.open[r], at.store = true, func() {}
		defer delete(w.open, r)
	}
	switch v.Kind() {
	case reflect.Struct:
		return w.walkFields(v, at)
	case reflect.Interface:
		return w.walkCopy(v.Elem(), at, v.Set)
	case reflect.Map:
		return w.walkMap(v, at)
	case reflect.Pointer:
		return w.walk(v.Elem(), at)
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
	if !v.IsValid() || at.unexported {
		return w.walk(v, at)
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	if outer := at.store; outer != nil {
		at.store = func() { put(copied); outer() }
	}
	return w.walk(copied, at)
}

func (w *walker) walkMap(v reflect.Value, at place) error {
	if v.Type().Key().Kind() != reflect.String {
		at.refusal = cmp.Or(at.refusal, argumentError("%s holds tensors, but is a map whose keys are not strings", cmp.Or(at.name, "the model")))
	}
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
		if !isReachable(field) && !at.unexported {
			inner.unexported = true
			inner.refusal = argumentError("%s: %v.%s holds tensors, but is unexported: export it, or tag it or a field above it `nn:\"-\"`",
				cmp.Or(inner.name, "the model"), v.Type(), field.Name)
		}
		if err := w.walk(value, inner); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) add(v reflect.Value, at place) error {
	if at.refusal != nil {
		return at.refusal
	}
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

// A word starts at a capital after a small letter or a digit, and at the last capital of an
// acronym that a word follows.
var afterWord, afterAcronym = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})`), regexp.MustCompile(`(\p{Lu})(\p{Lu}\p{Ll})`)

func snakeCase(name string) string {
	return strings.ToLower(afterAcronym.ReplaceAllString(afterWord.ReplaceAllString(name, "${1}_$2"), "${1}_$2"))
}
