package embedding

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// The files that sentence-transformers adds to those of Transformers.
const (
	modulesFile  = "modules.json"
	settingsFile = "config_sentence_transformers.json"
)

// adapterFile marks a model whose weights PEFT changes as it loads them.
const adapterFile = "adapter_config.json"

// A description is all that a model's small files say of it. It is read and checked before
// the weights are, so that a model that cannot run is refused without a long download.
type description struct {
	files        fs.FS
	encoderFiles fs.FS // in older models, a folder within files

	config   *config
	settings settings
	input    inputSettings
	modules  []module // that follow the encoder; nil if the model has no list
}

// A module is a step in modules.json, and the folder of its files.
type module struct {
	Path string `json:"path"`
	Type string `json:"type"`
}

// kind returns the module's class, or all of its name if that is not sentence-transformers' own.
func (m module) kind() string {
	if strings.HasPrefix(m.Type, "sentence_transformers.") {
		return className(m.Type)
	}
	return m.Type
}

func (m module) configFile() string { return path.Join(m.Path, configFile) }

// settings are those of the model as a whole.
type settings struct {
	Kind              string            `json:"model_type"`
	Prompts           map[string]string `json:"prompts"`
	DefaultPromptName string            `json:"default_prompt_name"`
	Width             int               `json:"truncate_dim"`
	ScoreActivation   string            `json:"activation_fn"`
}

// inputSettings are those of the first module, which tokenizes and encodes.
type inputSettings struct {
	MaxTokens  int    `json:"max_seq_length"`
	Lowercase  bool   `json:"do_lower_case"`
	Task       string `json:"transformer_task"`
	Modalities map[string]struct {
		Method string `json:"method"`
		Output string `json:"method_output_name"`
	} `json:"modality_config"`
}

func describe(files fs.FS) (*description, error) {
	d := &description{files: files, encoderFiles: files}
	if err := d.readModules(); err != nil {
		return nil, err
	}
	var err error
	if d.config, err = readConfig(d.encoderFiles); err != nil {
		return nil, suggestFolder(d.encoderFiles, err)
	}
	if _, err := readText(d.encoderFiles, adapterFile); err == nil {
		return nil, unsupported(adapterFile, "an adapter that is not merged into the weights")
	} else if optional(err) != nil {
		return nil, err
	}
	if d.modules == nil { // sentence-transformers then reads no file of its own
		return d, nil
	}
	if err := optional(readJSON(files, settingsFile, &d.settings)); err != nil {
		return nil, err
	}
	if name := d.settings.DefaultPromptName; name != "" {
		if _, err := d.settings.prompt(name); err != nil {
			return nil, fmt.Errorf("%s: default_prompt_name: %w", settingsFile, err)
		}
	}
	return d, d.readInputSettings()
}

// suggestFolder adds a hint to the error for a missing config.json if there is one further
// down, as when the root of an embed.FS is given.
func suggestFolder(files fs.FS, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, canList := files.(fs.ReadDirFS); !canList { // those of Open, whose caller has no use for fs.Sub
		return err
	}
	if found, _ := fs.Glob(files, "*/"+configFile); len(found) > 0 {
		return fmt.Errorf("%w: if the model is in the folder %q, pass that, with fs.Sub", err, path.Dir(found[0]))
	}
	return err
}

func (d *description) readModules() error {
	var modules []module
	if err := readJSON(d.files, modulesFile, &modules); err != nil {
		return optional(err)
	}
	if len(modules) == 0 {
		return fmt.Errorf("%s lists no modules", modulesFile)
	}
	if kind := modules[0].kind(); kind != "Transformer" {
		return unsupported(modulesFile, "a model that starts with the module %q", kind)
	}
	folder, err := fs.Sub(d.files, path.Clean(modules[0].Path))
	if err != nil {
		return fmt.Errorf("%s: %w", modulesFile, err)
	}
	d.encoderFiles, d.modules = folder, modules[1:]
	return nil
}

func (d *description) readInputSettings() error {
	// The earliest models named this file after their family.
	for _, family := range []string{"bert", d.config.Type} {
		name := "sentence_" + family + "_config.json"
		_, err := readSettings(d.encoderFiles, name, &d.input,
			"max_seq_length", "do_lower_case", "transformer_task", "modality_config", "module_output_name", "unpad_inputs")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		for modality, m := range d.input.Modalities {
			if modality != "text" || m.Method != "forward" || m.Output != "last_hidden_state" && m.Output != "logits" {
				return unsupported(name, "taking %q from the method %q for %s", m.Output, m.Method, modality)
			}
		}
		break
	}
	return nil
}
