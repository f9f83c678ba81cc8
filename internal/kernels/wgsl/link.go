package wgsl

import (
	"cmp"
	"strings"
)

// A Library holds module-scope declarations by name.
type Library map[string]string

// NewLibrary indexes expanded source.
func NewLibrary(source string) Library {
	library := Library{}
	for _, text := range declarations(source) {
		library[declaredName(text)] = text
	}
	return library
}

// Link returns the declarations, of expanded source and of the library, that the
// entry point needs: drivers spend time even on dead code. Directives, bindings
// and Params always stay, and a name in source hides the same in the library.
//
// Each declaration comes before its uses, and aliases are spelled out. WGSL asks
// for neither, but some translators do.
func (l Library) Link(source string) string {
	k := linker{library: l, own: Library{}, used: map[string]bool{}}
	var globals, entries []string
	for _, text := range declarations(source) {
		name := declaredName(text)
		k.own[name] = text
		switch {
		case name == "":
			k.kept = append(k.kept, text)
		case name == "Params" || strings.HasPrefix(text, "@group"):
			globals = append(globals, name)
		case text[0] == '@':
			entries = append(entries, name)
		}
	}
	for _, name := range append(globals, entries...) {
		k.use(name)
	}
	return k.aliases.Substitute(strings.Join(k.kept, "\n\n")) + "\n"
}

type linker struct {
	library, own Library
	used         map[string]bool
	kept         []string
	aliases      Vars
}

func (k *linker) use(name string) {
	text := cmp.Or(k.own[name], k.library[name])
	if text == "" || k.used[name] {
		return
	}
	k.used[name] = true
	for rest := text; rest != ""; {
		var before, word string
		if before, word, rest = nextWord(rest); word != "" && !strings.HasSuffix(before, ".") {
			k.use(word)
		}
	}
	if meaning, ok := strings.CutPrefix(text, "alias "+name+" = "); ok {
		k.aliases.Set(name, k.aliases.Substitute(strings.TrimSuffix(meaning, ";")))
	} else {
		k.kept = append(k.kept, text)
	}
}

// declarations cuts source after each line that ends a module-scope declaration.
func declarations(source string) []string {
	var all []string
	start, end, depth := 0, 0, 0
	for line := range strings.Lines(source) {
		end += len(line)
		depth += strings.Count(line, "{") - strings.Count(line, "}")
		if line = strings.TrimSpace(line); depth == 0 && (strings.HasSuffix(line, ";") || strings.HasSuffix(line, "}")) {
			all, start = append(all, strings.TrimSpace(source[start:end])), end
		}
	}
	if rest := strings.TrimSpace(source[start:]); rest != "" {
		all = append(all, rest) // unbalanced: leave it for the compiler to explain
	}
	return all
}

// declaredName returns the name that a declaration gives, or "" for a directive.
func declaredName(text string) string {
	for text != "" {
		var word string
		switch _, word, text = nextWord(text); word {
		case "fn", "struct", "const", "alias", "var":
			if strings.HasPrefix(text, "<") {
				_, text, _ = strings.Cut(text, ">")
			}
			_, name, _ := nextWord(text)
			return name
		}
	}
	return ""
}
