package embedding

import (
	"cmp"
	"slices"
	"strings"
)

const tokenizerConfigFile = "tokenizer_config.json"

// The classes of Transformers that behave in ways that their files do not show.
const (
	bertTokenizer       = "BertTokenizer"
	distilBERTTokenizer = "DistilBertTokenizer"
	electraTokenizer    = "ElectraTokenizer" // another name for BERT's
	mpNetTokenizer      = "MPNetTokenizer"
	roBERTaTokenizer    = "RobertaTokenizer"
	xlmRoBERTaTokenizer = "XLMRobertaTokenizer"
)

// A tokenizerConfig holds the settings that Transformers puts above those of tokenizer.json.
type tokenizerConfig struct {
	Class           string   `json:"tokenizer_class"`
	MaxTokens       float64  `json:"model_max_length"` // 1e30 stands for no limit
	LegacyMaxTokens float64  `json:"max_len"`
	TruncationSide  string   `json:"truncation_side"`
	Inputs          []string `json:"model_input_names"`
	SplitsSpecial   bool     `json:"split_special_tokens"`

	// For WordPiece.
	Lowercase     *bool `json:"do_lower_case"`
	StripsAccents *bool `json:"strip_accents"`
	SplitsChinese *bool `json:"tokenize_chinese_chars"`

	// For RoBERTa and XLM-R.
	AddsPrefixSpace *bool `json:"add_prefix_space"`
}

func readTokenizerConfig(d *description) (*tokenizerConfig, error) {
	c := new(tokenizerConfig)
	if err := optional(readJSON(d.encoderFiles, tokenizerConfigFile, c)); err != nil {
		return nil, err
	}
	if c.SplitsSpecial {
		return nil, unsupported(tokenizerConfigFile, "split_special_tokens")
	}
	c.Class = strings.TrimSuffix(cmp.Or(c.Class, d.config.TokenizerClass, d.config.family.tokenizerClass), "Fast")
	c.MaxTokens = cmp.Or(c.MaxTokens, c.LegacyMaxTokens)
	return c, nil
}

// isGeneric reports whether Transformers takes tokenizer.json as it is, whatever else is set.
func (c *tokenizerConfig) isGeneric() bool {
	return c.Class == "PreTrainedTokenizer" || c.Class == "TokenizersBackend"
}

// isWordPiece reports whether vocab.txt is all that the tokenizer needs. Other classes have
// that file too, and split words by rules in Python, as the Japanese one does with MeCab.
func (c *tokenizerConfig) isWordPiece() bool {
	return c.Class == bertTokenizer || c.Class == distilBERTTokenizer || c.Class == electraTokenizer
}

// givesSegments reports whether the model is told which text of a pair each token is from.
func (c *tokenizerConfig) givesSegments() bool {
	if c.Inputs != nil {
		return slices.Contains(c.Inputs, "token_type_ids")
	}
	// Many other classes derive from BERT's, and give them.
	return !c.isGeneric() && !slices.Contains([]string{distilBERTTokenizer, mpNetTokenizer, roBERTaTokenizer, xlmRoBERTaTokenizer}, c.Class)
}
