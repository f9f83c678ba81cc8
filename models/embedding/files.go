package embedding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
)

// maxTextFile is far above any configuration or vocabulary.
const maxTextFile = 256 << 20

// readText returns a file's text, without the byte order mark that an editor may have added.
func readText(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxTextFile+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(text) > maxTextFile:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxTextFile>>20)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// readJSON decodes a file into each of the values in turn.
func readJSON(files fs.FS, name string, values ...any) error {
	text, err := readText(files, name)
	if err != nil {
		return err
	}
	for _, v := range values {
		if err := json.Unmarshal(text, v); err != nil {
			return fmt.Errorf("%s is damaged, or is not a model's: %w", name, err)
		}
	}
	return nil
}

// readSettings is readJSON for a file in which any key could change the results. One
// that is not among the known is an error, unless its value is null or empty. It also
// returns the values by key.
func readSettings(files fs.FS, name string, v any, known ...string) (all map[string]any, err error) {
	if err := readJSON(files, name, v, &all); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !slices.Contains(known, key) && !isEmpty(all[key]) {
			return nil, unsupported(name, "the setting %q", key)
		}
	}
	return all, nil
}

func isEmpty(value any) bool {
	object, isObject := value.(map[string]any)
	return value == nil || isObject && len(object) == 0
}

// optional drops the error for a file that the model does not have. Any other, such as
// a failed download, must stand: the defaults would give other results without a word.
func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// unsupported returns the error for something in a file that this package cannot honour.
func unsupported(file, format string, args ...any) error {
	return unsupportedError(fmt.Sprintf("%s: %s is not supported", file, fmt.Sprintf(format, args...)))
}

// An unsupportedError matches [errors.ErrUnsupported], and does not repeat its text.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }
func (unsupportedError) Unwrap() error   { return errors.ErrUnsupported }
