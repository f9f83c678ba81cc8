//go:build js

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing/fstest"

	"github.com/weftgpu/weft/examples/search/prose"
	"github.com/weftgpu/weft/models/embedding"
	"github.com/weftgpu/weft/safetensors"
	"github.com/weftgpu/weft/tensor"
)

const configFile, vocabularyFile, weightsFile = "config.json", "vocab.txt", "model.safetensors"

// modelFiles are the fewest that make MiniLM, in the order in which they are checked. The
// page's script fetches them, so that it can keep them in the browser's cache.
var modelFiles = []string{configFile, vocabularyFile, weightsFile}

// missingFiles lists, in order, what must be added before loadModel.
func (p *page) missingFiles() []string {
	return slices.DeleteFunc(slices.Clone(modelFiles), func(name string) bool {
		return p.model != nil || p.files[name] != nil
	})
}

// addFile holds one of the model's files for loadModel, or says what is wrong with it.
func (p *page) addFile(ctx context.Context, name string, data []byte) (damage string) {
	if err := p.checkFile(ctx, name, data); err != nil {
		return name + ": " + err.Error()
	}
	p.files[name] = &fstest.MapFile{Data: data}
	return ""
}

// checkFile finds a download that was cut short or swapped for an error page, before it is kept.
func (p *page) checkFile(ctx context.Context, name string, data []byte) error {
	switch name {
	case configFile:
		_, err := vocabularySize(data)
		return err
	case vocabularyFile:
		config, err := p.files.ReadFile(configFile)
		if err != nil {
			return err
		}
		return checkVocabulary(data, config)
	}
	_, err := safetensors.Stat(ctx, bytes.NewReader(data))
	return err
}

func vocabularySize(config []byte) (int, error) {
	var c struct {
		Size int `json:"vocab_size"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(config, []byte("\ufeff")), &c); err != nil {
		return 0, err
	}
	if c.Size < 1 { // a server's error message can be JSON too
		return 0, errors.New("the file does not describe a model")
	}
	return c.Size, nil
}

func checkVocabulary(vocabulary, config []byte) error {
	want, err := vocabularySize(config)
	switch got := bytes.Count(vocabulary, []byte("\n")); {
	case err != nil:
		return err
	case !bytes.HasSuffix(vocabulary, []byte("\n")):
		return errors.New("the file is cut short: its last line has no end")
	case got != want:
		return fmt.Errorf("the file has %d tokens, but %s says %d", got, configFile, want)
	}
	return nil
}

// loadModel puts the model on the device, if it is not there, or says why its
// files do not make one. After an error they are still held, for another try.
func (p *page) loadModel(ctx context.Context) (damage string, err error) {
	if p.model != nil {
		return "", nil
	}
	p.model, err = embedding.Load(ctx, p.devices.Main(), p.files, embedding.Options{MaxTokens: prose.MaxTokens})
	if err != nil && (ctx.Err() != nil || errors.Is(err, tensor.ErrOutOfMemory) || p.lost(ctx)) {
		return "", err
	}
	clear(p.files)
	if err != nil {
		damage = err.Error()
	}
	return damage, nil
}

func (p *page) closeModel() {
	if p.model != nil {
		p.model.Close()
	}
	p.model, p.embeddings = nil, nil
}
