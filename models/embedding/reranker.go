package embedding

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/weftgpu/weft/tensor"
)

// A Reranker is a cross-encoder: it reads a query together with each document, and scores
// how well they match. That is more accurate than comparing embeddings, and much slower, so it
// usually reorders the best few dozen that they find. It is safe for concurrent use.
type Reranker struct {
	network *network
	text    *textEncoder
	prompt  string
}

// LoadReranker is [OpenReranker] for the files of a model, as [Load] is [Open].
func LoadReranker(ctx context.Context, dev *tensor.Device, files fs.FS, opts Options) (*Reranker, error) {
	d, text, err := prepare(ctx, dev, files, opts, checkRanks)
	if err != nil {
		return nil, err
	}
	activation, err := scoreActivation(d)
	if err != nil {
		return nil, err
	}
	n := newNetwork(ctx, dev)
	err = n.loadEncoder(ctx, d, text.maxTokens(), func(weights *checkpoint) { n.head = newScoreHead(weights, d.config, activation) })
	if err != nil {
		n.close()
		return nil, err
	}
	return &Reranker{n, text, d.settings.defaultPrompt()}, nil
}

func checkRanks(d *description) error {
	switch labels := len(d.config.Labels); {
	case !d.config.isClassifier():
		return errors.New("the model is not a cross-encoder, since " + configFile + " names no architecture for sequence classification")
	case labels > 1:
		return unsupported(configFile, "ranking by a classifier that has %d labels", labels)
	case len(d.modules) > 0:
		return unsupported(modulesFile, "the module %q in a cross-encoder", d.modules[0].kind())
	}
	return nil
}

// scoreActivation returns what turns a logit into a score.
func scoreActivation(d *description) (transform, error) {
	if class := d.settings.ScoreActivation; class != "" {
		return torchActivation(settingsFile, class)
	}
	return torchActivation(configFile, cmp.Or(d.config.CrossEncoder.ScoreActivation, d.config.LegacyScoreActivation, "torch.nn.Sigmoid"))
}

// Close is as [Model.Close].
func (r *Reranker) Close() {
	if r.isLoaded() {
		r.network.close()
	}
}

func (r *Reranker) isLoaded() bool { return r != nil && r.network != nil }

// MaxTokens returns how many tokens the model reads of a query and a document together.
func (r *Reranker) MaxTokens() int {
	if !r.isLoaded() {
		return 0
	}
	return r.text.maxTokens()
}

// A Match is a document's place in a ranking.
type Match struct {
	Index int // among the documents

	// Score is that of sentence-transformers' CrossEncoder. It is higher for a better match, and
	// is a logit or is between 0 and 1, as the model's files say.
	Score float32

	// Truncated is set if the query and the document were too long together. The longer is cut first.
	Truncated bool
}

// Rank returns a match for each document, best first. Equal scores keep their order.
func (r *Reranker) Rank(ctx context.Context, query string, documents []string) ([]Match, error) {
	if ctx == nil || !r.isLoaded() {
		return nil, errNilToRun
	}
	matches := make([]Match, len(documents))
	scores, err := r.network.run(ctx, job{count: len(documents), sequence: func(i int) (q sequence, err error) {
		q, matches[i].Truncated, err = r.text.encodePair(r.prompt+query, documents[i])
		return q, err
	}})
	if err != nil {
		return nil, err
	}
	for i, score := range scores {
		matches[i].Index, matches[i].Score = i, score[0]
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	return matches, nil
}
