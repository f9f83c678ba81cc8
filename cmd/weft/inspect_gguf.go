package main

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/gguf"
)

// examineGGUF lists f, of which r holds all. Only a path leads to the other parts of a split file.
func examineGGUF(f *os.File, r io.Reader) (contents, error) {
	file, err := openGGUF(f, r)
	if err != nil {
		return contents{}, err
	}
	defer file.Close()
	c := contents{metadata: map[string]string{}}
	for _, entry := range file.Metadata {
		c.metadata[entry.Key] = abridge(entry.Value)
	}
	for _, t := range file.Tensors {
		row := stored{Name: t.Name, Type: t.Type.String(), Shape: t.Shape, Bytes: t.Bytes}
		row.DType, _ = t.Type.DType()
		_, quantised := t.Type.BlockFormat()
		c.tensors = append(c.tensors, listed{stored: row, quantised: quantised})
	}
	return c, nil
}

func openGGUF(f *os.File, r io.Reader) (*gguf.File, error) {
	if f != os.Stdin && isRegularFile(f.Name()) {
		return gguf.Open(f.Name())
	}
	all, err := randomAccess(r)
	if err != nil {
		return nil, err
	}
	return gguf.NewFile(all, all.Size())
}

// abridge fits a value on a line. A vocabulary or a chat template would fill the screen.
func abridge(value any) string {
	const maxRunes = 80
	switch v := value.(type) {
	case string:
		if short := fmt.Sprintf("%.*s", maxRunes, v); short != v {
			return fmt.Sprintf("%s… (%s)", short, byteSize(int64(len(v))))
		}
		return v
	case gguf.Strings:
		return abridgeArray(v.Len(), func(i int) string { return strconv.Quote(abridge(v.At(i))) })
	}
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice {
		return abridgeArray(v.Len(), func(i int) string { return abridge(v.Index(i).Interface()) })
	}
	return fmt.Sprint(value)
}

func abridgeArray(n int, element func(i int) string) string {
	const maxElements = 4
	shown := make([]string, min(n, maxElements))
	for i := range shown {
		shown[i] = element(i)
	}
	if n > len(shown) {
		return fmt.Sprintf("[%s …] (%d values)", strings.Join(shown, " "), n)
	}
	return "[" + strings.Join(shown, " ") + "]"
}
