// Package checkpoint reads the files of a published model, from wherever they are.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// WeightsFile is the name under which models publish their tensors.
const WeightsFile = "model.safetensors"

// maxText is far above any configuration or vocabulary.
const maxText = 64 << 20

// A Source opens a model's files by name. Weights stream to the device if their
// reader can also seek; otherwise each tensor waits in host memory first.
type Source func(name string) (io.ReadCloser, error)

func (src Source) read(name string) ([]byte, error) {
	r, err := src(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(r, maxText))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// JSON decodes the named file into v.
func (src Source) JSON(name string, v any) error {
	text, err := src.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Lines returns the lines of the named file, which Git may have ended with CRLF.
func (src Source) Lines(name string) ([]string, error) {
	text, err := src.read(name)
	var lines []string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, err
}
