package embedding

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// legacyModel is the one embedding model that earlier releases downloaded. They cached its
// configuration, vocabulary and weights, and had the rest of its description built in.
const legacyModel = "sentence-transformers/all-MiniLM-L6-v2"

// legacyDescription is that rest. Without it the model would load all the same, but
// would neither normalise nor truncate as it should.
var legacyDescription = map[string]string{
	modulesFile: `[
		{"type": "sentence_transformers.models.Transformer"},
		{"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"},
		{"type": "sentence_transformers.models.Normalize", "path": "2_Normalize"}]`,
	"sentence_bert_config.json": `{"max_seq_length": 256}`,
	"1_Pooling/config.json":     `{"pooling_mode": "mean"}`,
}

// completeLegacy makes such a cache enough when the hub does not give the rest. Those releases
// asked it for nothing, so the reason does not matter: no network, an outage, or a proxy's refusal.
func completeLegacy(files fs.FS) (fs.FS, error) {
	for _, name := range slices.Sorted(maps.Keys(legacyDescription)) {
		_, err := readText(files, name)
		if err == nil {
			continue
		}
		if _, vocabularyErr := readText(files, vocabularyFile); vocabularyErr != nil { // so it is not such a cache
			return files, optional(err)
		}
		return legacyFiles{files}, nil
	}
	return files, nil
}

type legacyFiles struct{ cached fs.FS }

func (f legacyFiles) Open(name string) (fs.File, error) {
	if text, found := legacyDescription[name]; found {
		return textFile{strings.NewReader(text)}, nil
	}
	if name == configFile || name == vocabularyFile || name == weightsFile {
		return f.cached.Open(name)
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// A textFile can only be read.
type textFile struct{ *strings.Reader }

func (textFile) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (textFile) Close() error               { return nil }
