// Package chattemplate lays out a conversation as a model's prompt, by the Jinja
// template that comes with the model.
//
// The dialect is that of Hugging Face's transformers: trim_blocks and lstrip_blocks
// are on, values are immutable, loops have break and continue, tojson keeps order
// and escapes no HTML, and there are raise_exception and strftime_now. Inheritance,
// imports, call blocks and recursive loops are refused, as is any filter or method
// that chat templates have no use for. The filter safe does nothing, while in Jinja
// it escapes the HTML of any text that is added to its result.
//
// A template comes from a downloaded file, so its work and its depth are bounded.
// That is the reason for an interpreter of our own: a library that cannot be
// stopped lets a recursive macro overflow the stack, which ends the process.
package chattemplate

import (
	"fmt"
	"strings"
)

// Real templates stay far below these limits.
const (
	maxSource  = 1 << 20 // bytes
	maxNesting = 64      // of brackets and blocks in the source
	maxDepth   = 600     // of expressions, blocks and macros being evaluated
)

// A Template is a parsed chat template. It is safe for concurrent use.
type Template struct{ body block }

// A Message is one turn of a conversation. Its text is data, and is never read as a template.
type Message struct{ Role, Content string }

// Vars are a template's variables, besides the messages.
type Vars struct {
	BOS, EOS            string // the texts of those tokens
	AddGenerationPrompt bool   // end with the start of the assistant's turn

	// Extra holds others, such as enable_thinking. The template sees each as its
	// JSON encoding, so a struct or a json.RawMessage keeps the order of its keys.
	Extra map[string]any
}

// Parse reads a template of up to 1 MiB.
func Parse(source string) (t *Template, err error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("chat template: it has %d bytes, above the limit of %d", len(source), maxSource)
	}
	p := &parser{lexer: lexer{line: 1}}
	defer catch(&err, &p.line)
	return &Template{p.template(source)}, nil
}

// Render returns the prompt for a conversation.
func (t *Template) Render(messages []Message, vars Vars) (prompt string, err error) {
	r := &renderer{out: &strings.Builder{}, budget: baseBudget}
	list := make([]any, len(messages))
	for i, m := range messages {
		list[i] = newDict("role", m.Role, "content", m.Content)
		r.budget += budgetPerByte * int64(len(m.Content)+messageOverhead)
	}
	r.scope = &scope{vars: map[string]any{
		"messages": list, "bos_token": vars.BOS, "eos_token": vars.EOS, "add_generation_prompt": vars.AddGenerationPrompt,
		"tools": nil, "documents": nil,
	}}
	for name, value := range vars.Extra {
		if r.scope.vars[name], err = fromGo(value); err != nil {
			return "", fmt.Errorf("chat template: the variable %q: %w", name, err)
		}
	}
	defer catch(&err, &r.line)
	r.run(t.body)
	return r.out.String(), nil
}

// A failure unwinds the parser or the renderer, as an exception does in Jinja. It never leaves the package.
type failure string

func failf(format string, args ...any) failure { return failure(fmt.Sprintf(format, args...)) }

func catch(err *error, line *int) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = fmt.Errorf("chat template: line %d: %.500s", *line, cause)
	default:
		panic(cause)
	}
}
