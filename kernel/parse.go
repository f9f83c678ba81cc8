package kernel

import (
	"fmt"
	"strings"
	"unicode/utf8"

	naga "github.com/gogpu/naga/ir"
	"github.com/gogpu/naga/wgsl"

	"github.com/weftgpu/weft/internal/core/engine"
	"github.com/weftgpu/weft/tensor"
)

// These bounds keep the recursion of shader compilers within their stacks.
const (
	maxSource  = 256 << 10 // bytes
	maxNesting = 127       // brackets of any kind; WGSL promises as much for braces
)

type module struct {
	*naga.Module
	hasBodies bool
}

// parse reads the source with naga. Its verdict on the inside of functions is
// not final: it lacks parts of WGSL, and blames a function's first line for all
// within. So if only they fail, they are left for the device to judge.
func (k *Kernel) parse() (*module, error) {
	if err := k.checkText(); err != nil {
		return nil, err
	}
	m, parsed, err := lowerSource(k.source)
	if err == nil {
		return &module{m, true}, nil
	}
	if parsed {
		if m, _, err = lowerSource(blankBodies(k.source)); err == nil {
			return &module{m, false}, nil
		}
	}
	return nil, k.diagnose(err.Error())
}

// lowerSource also reports whether the source's syntax is sound.
func lowerSource(source string) (m *naga.Module, parsed bool, err error) {
	defer survive(&err)
	tokens, err := wgsl.NewLexer(source).Tokenize()
	if err != nil {
		return nil, false, err
	}
	tree, err := wgsl.NewParser(tokens).Parse()
	if err != nil {
		return nil, false, err
	}
	parsed = true
	m, err = wgsl.Lower(tree)
	return m, parsed, err
}

// survive turns a panic of naga's, which some malformed shaders cause, into an error.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = engine.Errorf(tensor.ErrArgument, "the shader cannot be read: %v", cause)
	}
}

// checkText refuses what would abort a native compiler rather than fail in it.
func (k *Kernel) checkText() error {
	if len(k.source) > maxSource {
		return k.errorAt(0, 0, fmt.Sprintf("the source has %d bytes, and the limit is %d", len(k.source), maxSource))
	}
	for at, r := range k.source {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(k.source[at:], "\uFFFD") {
			return k.errorAtOffset(at, "the source is not UTF-8 text")
		}
	}
	depth := 0
	for at, c := range blankComments(k.source) {
		switch c {
		case '(', '[', '{':
			if depth++; depth > maxNesting {
				return k.errorAtOffset(at, fmt.Sprintf("brackets nest more than %d deep", maxNesting))
			}
		case ')', ']', '}':
			depth--
		}
	}
	return nil
}
