package embedding

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weftgpu/weft/tensor"
)

// A Model turns texts into vectors. It is safe for concurrent use.
type Model struct {
	network  *network
	text     *textEncoder
	settings settings
}

// Load is [Open] for the files of a model, such as an [embed.FS] or those that a browser has
// fetched. Use [fs.Sub] if they are in a folder of it.
func Load(ctx context.Context, dev *tensor.Device, files fs.FS, opts Options) (*Model, error) {
	d, text, err := prepare(ctx, dev, files, opts, checkEmbeds)
	if err != nil {
		return nil, err
	}
	n := newNetwork(ctx, dev)
	if n.head, err = loadSentenceHead(ctx, n.weights, d); err == nil {
		err = n.loadEncoder(ctx, d, text.maxTokens(), nil)
	}
	if err != nil {
		n.close()
		return nil, err
	}
	return &Model{n, text, d.settings}, nil
}

var (
	errNilToLoad = fmt.Errorf("the context, the device or the model's files are nil: %w", tensor.ErrArgument)
	errNilToRun  = fmt.Errorf("the context is nil, or the model was not loaded: %w", tensor.ErrArgument)
)

// prepare reads all of a model but its weights, if check finds it to be of the right kind.
func prepare(ctx context.Context, dev *tensor.Device, files fs.FS, opts Options, check func(*description) error) (*description, *textEncoder, error) {
	if ctx == nil || dev == nil || files == nil {
		return nil, nil, errNilToLoad
	}
	d, err := describe(files)
	if err == nil {
		err = check(d)
	}
	if err != nil {
		return nil, nil, err
	}
	text, err := loadTextEncoder(d, opts.MaxTokens)
	return d, text, err
}

func checkEmbeds(d *description) error {
	switch kind, task := d.settings.Kind, d.input.Task; {
	case kind == "CrossEncoder", d.modules == nil && d.config.isClassifier():
		return errors.New("the model is a cross-encoder or a classifier, which gives scores and not embeddings: open it as a reranker")
	case kind != "" && kind != "SentenceTransformer":
		return unsupported(settingsFile, "a model of the type %q", kind)
	case task != "" && task != "feature-extraction":
		return unsupported(modulesFile, "an encoder for the task %q", task)
	}
	return nil
}

// Close frees the model's memory on the device. Calls that are under way fail once their
// present batch is done, and so do later ones.
func (m *Model) Close() {
	if m.isLoaded() {
		m.network.close()
	}
}

func (m *Model) isLoaded() bool { return m != nil && m.network != nil }

// Width returns the length of the model's vectors.
func (m *Model) Width() int {
	if !m.isLoaded() {
		return 0
	}
	return m.network.head.width
}

// MaxTokens returns how many tokens of a text the model reads, special ones and a prompt's included.
func (m *Model) MaxTokens() int {
	if !m.isLoaded() {
		return 0
	}
	return m.text.maxTokens()
}

// Embed returns a vector for each text, in order, as sentence-transformers' encode does. It
// reads the first [Model.MaxTokens] of each: [Model.EmbedWith] tells which texts had more.
// A text of over 64 MiB is an error.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	result, err := m.EmbedWith(ctx, texts, EmbedOptions{})
	return result.Vectors, err
}

// EmbedNormalized returns one text's vector, with a length of 1 whether or not the model
// normalises. That makes it an EmbeddingFunc of chromem-go. Many texts are faster through [Model.Embed].
func (m *Model) EmbedNormalized(ctx context.Context, text string) ([]float32, error) {
	result, err := m.EmbedWith(ctx, []string{text}, EmbedOptions{Normalize: true})
	if err != nil {
		return nil, err
	}
	return result.Vectors[0], nil
}

// EmbedOptions adjust one call. The zero value does what the model's files say.
type EmbedOptions struct {
	// Prompt is put before each text, such as the "query: " that E5 expects. PromptName instead
	// chooses one from the model's files. With neither, the model's default prompt is used, if any.
	Prompt, PromptName string

	// Normalize scales each vector to a length of 1, even if the model does not. Dot products
	// are then cosines.
	Normalize bool

	// Progress is called after each batch, in the caller's goroutine, with how many texts are done.
	Progress func(done int)
}

// Embeddings are the results for some texts.
type Embeddings struct {
	Vectors [][]float32

	// Truncated lists, in order, the indices of the texts that were too long to be read whole.
	Truncated []int
}

// EmbedWith is [Model.Embed] with options, and a report of what was truncated.
func (m *Model) EmbedWith(ctx context.Context, texts []string, opts EmbedOptions) (Embeddings, error) {
	if ctx == nil || !m.isLoaded() {
		return Embeddings{}, errNilToRun
	}
	prompt, err := m.settings.choosePrompt(opts.Prompt, opts.PromptName)
	if err != nil {
		return Embeddings{}, err
	}
	promptTokens, err := m.text.countPrompt(prompt)
	if err != nil {
		return Embeddings{}, err
	}
	var truncated []int
	vectors, err := m.network.run(ctx, job{
		count: len(texts), promptTokens: promptTokens, normalizes: opts.Normalize, progress: opts.Progress,
		sequence: func(i int) (sequence, error) {
			q, isCut, err := m.text.encode(prompt + texts[i])
			if isCut {
				truncated = append(truncated, i)
			}
			return q, err
		},
	})
	if err != nil {
		return Embeddings{}, err
	}
	return Embeddings{vectors, truncated}, nil
}

// EmbedTokens is [Model.Embed] for texts that have been tokenized, as when a long document is
// cut into chunks by its tokens. Each has its special tokens, and no padding. No prompt is
// added, and more than [Model.MaxTokens] is an error.
func (m *Model) EmbedTokens(ctx context.Context, texts [][]int32) ([][]float32, error) {
	if ctx == nil || !m.isLoaded() {
		return nil, errNilToRun
	}
	return m.network.run(ctx, job{count: len(texts), sequence: func(i int) (sequence, error) {
		if n := len(texts[i]); n > m.MaxTokens() {
			return sequence{}, fmt.Errorf("it has %d tokens, and the model reads %d", n, m.MaxTokens())
		}
		return sequence{ids: texts[i]}, nil
	}})
}
