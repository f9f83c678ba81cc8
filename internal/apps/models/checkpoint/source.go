// Package checkpoint reads the files of a published model, from wherever they are.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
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

// A Download is an open file that came over a network, and so may have been cut
// short or swapped for an error page on the way.
type Download interface {
	io.ReadCloser

	// Discard forgets the file, which is closed and was found to be damaged. It
	// returns damage, with what the user can do about it.
	Discard(damage error) error
}

// reject closes a file that is damaged, and discards it if it can be fetched again.
func reject(file io.ReadCloser, name string, damage error) error {
	file.Close()
	damage = fmt.Errorf("%s: %w", name, damage)
	if download, ok := file.(Download); ok {
		return download.Discard(damage)
	}
	return damage
}

// parseText hands the named file's text to parse, whose error means that the file
// is damaged.
func (src Source) parseText(name string, parse func(text []byte, downloaded bool) error) error {
	file, err := src(name)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxText))
	if err != nil {
		file.Close()
		return fmt.Errorf("%s: %w", name, err)
	}
	_, downloaded := file.(Download)
	if err := parse(bytes.TrimPrefix(text, []byte("\ufeff")), downloaded); err != nil {
		return reject(file, name, err)
	}
	return file.Close()
}

// ParseJSON decodes the named file into v, and calls check, whose error means that
// the file is not the model's. A server's error message can be JSON too.
func (src Source) ParseJSON(name string, v any, check func() error) error {
	return src.parseText(name, func(text []byte, _ bool) error {
		if err := json.Unmarshal(text, v); err != nil {
			return fmt.Errorf("the file is damaged, or is not this model's: %w", err)
		}
		return check()
	})
}

// ParseLines hands parse the lines of the named file, which Git may have ended with
// CRLF. Only parse can tell whether a list is complete: its error means that the
// file is damaged.
func (src Source) ParseLines(name string, parse func(lines []string) error) error {
	return src.parseText(name, func(text []byte, downloaded bool) error {
		// A published list ends its last line, though an editor may not.
		if downloaded && !bytes.HasSuffix(text, []byte("\n")) {
			return errors.New("the file is cut short: its last line has no end")
		}
		var lines []string
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
		return parse(lines)
	})
}
