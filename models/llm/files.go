package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// maxTextFile is far above any configuration or template.
const maxTextFile = 64 << 20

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

func readJSON(files fs.FS, name string, v any) error {
	text, err := readText(files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s is damaged, or is not a model's: %w", name, err)
	}
	return nil
}

// optional drops the error for a file that the model does not have. Any other, such as
// a failed download, must stand: the defaults would give other results without a word.
func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// randomAccess returns all of an open file. One that can only be read in order, as in a
// zip archive, is first copied to memory.
func randomAccess(file fs.File) (*io.SectionReader, error) {
	if r, ok := file.(io.ReaderAt); ok {
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		return io.NewSectionReader(r, 0, info.Size()), nil
	}
	data, err := io.ReadAll(file)
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), err
}
