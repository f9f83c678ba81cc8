package embedding

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// prompt returns the prompt that the model has under a name.
func (s *settings) prompt(name string) (string, error) {
	prompt, found := s.Prompts[name]
	switch {
	case found:
		return prompt, nil
	case len(s.Prompts) == 0:
		return "", fmt.Errorf("the model's files name no prompts, so there is no %q: give the text of the prompt instead", name)
	}
	return "", fmt.Errorf("the model has no prompt named %q, only %q", name, slices.Sorted(maps.Keys(s.Prompts)))
}

// choosePrompt returns a caller's own prompt, or the one that it names, or else the default.
func (s *settings) choosePrompt(text, name string) (string, error) {
	switch {
	case text != "" && name != "":
		return "", errors.New("give either a prompt or the name of one, not both")
	case text != "":
		return text, nil
	case name != "":
		return s.prompt(name)
	}
	return s.defaultPrompt(), nil
}

func (s *settings) defaultPrompt() string { return s.Prompts[s.DefaultPromptName] }
