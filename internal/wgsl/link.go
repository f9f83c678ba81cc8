package wgsl

import "strings"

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

// Link returns the declarations of expanded source that its entry point needs,
// then those that they need from the library: drivers spend time even on dead
// code. Directives, bindings and Params always stay, and a name in source hides
// the same name in the library.
func (l Library) Link(source string) string {
	own := declarations(source)
	k := linker{library: l, own: Library{}, used: map[string]bool{}}
	for _, text := range own {
		k.own[declaredName(text)] = text
	}
	for _, text := range own {
		if name := declaredName(text); name == "Params" || text[0] == '@' {
			k.use(name)
		}
	}
	var kept []string
	for _, text := range own {
		if name := declaredName(text); name == "" || k.used[name] {
			kept = append(kept, text)
		}
	}
	return strings.Join(append(kept, k.imported...), "\n\n") + "\n"
}

type linker struct {
	library, own Library
	used         map[string]bool
	imported     []string
}

func (k *linker) use(name string) {
	text, isOwn := k.own[name]
	if !isOwn {
		text = k.library[name]
	}
	if text == "" || k.used[name] {
		return
	}
	k.used[name] = true
	if !isOwn {
		k.imported = append(k.imported, text)
	}
	for text != "" {
		var before, word string
		if before, word, text = nextWord(text); word != "" && !strings.HasSuffix(before, ".") {
			k.use(word)
		}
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
