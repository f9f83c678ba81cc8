package plan

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/weftgpu/weft/internal/kernels/wgsl"
	"github.com/weftgpu/weft/shaders"
)

// A source is the recipe for a shader. Most recipes are only ever asked for
// their key, so the text is made on demand.
type source struct {
	caps      Caps
	file      string
	vars      wgsl.Vars
	params    wgsl.Vars // the members of Params, and their types
	includes  []include
	formulas  []formula
	subgroups bool
	halves    bool

	ownTemplates *embed.FS // those that shaders.FS does not have, if the shader uses any
}

type include struct {
	file string
	vars wgsl.Vars
}

// key spells out everything that text depends on.
func (s *source) key() string {
	key := make([]byte, 0, 1024)
	add := func(file string, vars wgsl.Vars) {
		key = append(append(key, file...), '\n')
		for _, v := range vars {
			key = append(append(append(append(key, v.Name...), '='), v.Value...), ';')
		}
	}
	add(s.directives(), s.params)
	add(s.file, s.vars)
	for _, inc := range s.includes {
		add(inc.file, inc.vars)
	}
	for i := range s.formulas {
		key = s.formulas[i].appendKey(key, &s.caps)
	}
	return string(key)
}

// directives returns what must come first. Browsers insist on the one for
// subgroups, and wgpu-native rejects it.
func (s *source) directives() string {
	var text string
	if s.halves {
		text = "enable f16;\n"
	}
	if s.subgroups && s.caps.Browser {
		text += "enable subgroups;\n"
	}
	return text
}

func (s *source) text() (string, error) {
	var text strings.Builder
	text.WriteString(s.directives())
	if len(s.params) > 0 {
		text.WriteString("struct Params {\n")
		for _, p := range s.params {
			text.WriteString("  " + p.Name + ": " + p.Value + ",\n")
		}
		text.WriteString("}\n")
	}
	for _, inc := range append([]include{{s.file, s.vars}}, s.includes...) {
		part, err := expandFile(inc.file+".wgsl", inc.vars, s.ownTemplates)
		if err != nil {
			return "", err
		}
		text.WriteString(part)
	}
	for i := range s.formulas {
		s.formulas[i].write(&text, &s.caps)
	}
	lib, err := library()
	if err != nil {
		return "", err
	}
	return lib.Link(text.String()), nil
}

func expandFile(path string, vars wgsl.Vars, own *embed.FS) (string, error) {
	template, err := shaders.FS.ReadFile(path)
	if err != nil && own != nil {
		template, err = own.ReadFile(path)
	}
	if err != nil {
		return "", err
	}
	text, err := wgsl.Expand(string(template), vars)
	if err != nil {
		return "", fmt.Errorf("template %s: %w", path, err)
	}
	return text, nil
}

// library holds the declarations of shaders/lib, which any kernel may use.
var library = sync.OnceValues(func() (wgsl.Library, error) {
	files, err := shaders.FS.ReadDir("lib")
	if err != nil {
		return nil, err
	}
	var all strings.Builder
	for _, file := range files {
		text, err := expandFile("lib/"+file.Name(), nil, nil)
		if err != nil {
			return nil, err
		}
		all.WriteString(text)
	}
	return wgsl.NewLibrary(all.String()), nil
})
