package minilm

import (
	"context"
	"errors"
	"fmt"

	"github.com/weftgpu/weft/internal/apps/models/checkpoint"
)

const configFile, vocabularyFile = "config.json", "vocab.txt"

// Files lists what [Load] opens, in order.
var Files = []string{configFile, vocabularyFile, checkpoint.WeightsFile}

type config struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Layers     int     `json:"num_hidden_layers"`
	Heads      int     `json:"num_attention_heads"`
	Width      int     `json:"hidden_size"`
	Hidden     int     `json:"intermediate_size"`
	Words      int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Eps        float64 `json:"layer_norm_eps"`
}

// CheckFile returns an error if one of [Files] is cut short, or is not what its
// name says. It needs no device, and may open the files that come before.
func CheckFile(ctx context.Context, src checkpoint.Source, name string) error {
	if name == checkpoint.WeightsFile {
		return src.CheckWeights(ctx)
	}
	c, err := readConfig(src)
	if err == nil && name == vocabularyFile {
		_, err = readTokenizer(src, c)
	}
	return err
}

func readConfig(src checkpoint.Source) (c config, err error) {
	err = src.ParseJSON(configFile, &c, func() error {
		if c.Type != "bert" || c.Activation != "gelu" || min(c.Layers, c.Heads) < 1 || c.Width%c.Heads != 0 || c.Positions < MaxTokens {
			return errors.New("the file does not describe a BERT model like " + Repo)
		}
		return nil
	})
	return c, err
}

func readTokenizer(src checkpoint.Source, c config) (t *Tokenizer, err error) {
	err = src.ParseLines(vocabularyFile, func(vocabulary []string) (err error) {
		// A vocabulary that is cut short would work, and give wrong embeddings.
		if len(vocabulary) != c.Words {
			return fmt.Errorf("the file has %d tokens, but %s says %d", len(vocabulary), configFile, c.Words)
		}
		t, err = NewTokenizer(vocabulary)
		return err
	})
	return t, err
}
