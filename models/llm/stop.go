package llm

import "strings"

// A stopFilter passes text through up to the first stop string. It holds back an ending that
// may turn out to be the start of one.
type stopFilter struct {
	stops []string
	held  string
}

// next takes more text, and returns what is now sure to come before any stop string.
func (f *stopFilter) next(text string) (passed string, stopped bool) {
	text = f.held + text
	end := len(text)
	for _, stop := range f.stops {
		if i := strings.Index(text, stop); 0 <= i && i < end {
			end, stopped = i, true
		}
	}
	if stopped {
		f.held = ""
		return text[:end], true
	}
	for _, stop := range f.stops {
		for i := max(len(text)-len(stop)+1, 0); i < end; i++ {
			if strings.HasPrefix(stop, text[i:]) {
				end = i
			}
		}
	}
	f.held = text[end:]
	return text[:end], false
}
