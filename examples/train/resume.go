package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/weftgpu/weft/nn"
)

// notes returns what a checkpoint says of its run, besides the tensors.
func (t *trainer) notes() (map[string]string, error) {
	settings, settingsErr := json.Marshal(t.settings)
	losses, lossesErr := json.Marshal(t.losses)
	return map[string]string{
		"settings": string(settings), "losses": string(losses),
		"text": fmt.Sprint(t.text.checksum), "alphabet": string(t.text.alphabet),
	}, cmp.Or(settingsErr, lossesErr)
}

func (t *trainer) save() (err error) {
	if t.checkpoint.Notes, err = t.notes(); err != nil {
		return err
	}
	return t.checkpoint.Save(t.ctx, t.options.checkpoint)
}

// resume loads the checkpoint. If there is none it saves one, so that a path which cannot
// be written fails before any training is lost.
func (t *trainer) resume() error {
	// Deleting is advised only for a file that is known to be this program's.
	const elsewhere = "name another with --checkpoint"
	const advice = "delete it to start again, or " + elsewhere
	path := t.options.checkpoint
	saved, err := nn.CheckpointNotes(t.ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return t.save()
	case err != nil:
		return fmt.Errorf("%w; %s", err, elsewhere)
	case saved["settings"] == "" || json.Unmarshal([]byte(saved["losses"]), &t.losses) != nil:
		return fmt.Errorf("%s is not from this program: %s", path, elsewhere)
	case len(t.losses) == 0: // it holds no training, so it need not stop a run with other flags
		return t.save()
	}
	own, err := t.notes()
	switch {
	case err != nil:
		return err
	case saved["text"] != own["text"]:
		return fmt.Errorf("%s is from another text: %s", path, advice)
	case saved["settings"] != own["settings"]:
		return fmt.Errorf("%s was trained with%s: give that again, %s", path, changedFlags(saved["settings"], own["settings"]), advice)
	}
	return t.checkpoint.Load(t.ctx, path)
}

// changedFlags returns the flags that would turn some settings back into the saved ones.
func changedFlags(saved, own string) string {
	var before, now map[string]json.Number
	if cmp.Or(json.Unmarshal([]byte(saved), &before), json.Unmarshal([]byte(own), &now)) != nil {
		return " other settings"
	}
	var flags strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if before[name] != now[name] {
			fmt.Fprintf(&flags, " --%s %s", name, before[name])
		}
	}
	return flags.String()
}
