package embedding

// A family is a variant of BERT. All compute nearly the same, under different names.
type family struct {
	prefix string // of the encoder's weights, in a file that also has a task's
	layer  layerNames

	tokenizerClass string // in Transformers, unless the model's files name another

	hasSegments     bool // whether it has token type embeddings
	hasRelativeBias bool // whether attention's scores get a bias for the distance between tokens

	// offsetsPositions is set if positions count from the id of the padding token.
	offsetsPositions bool

	// A sequence classifier puts the first token through two layers.
	pooler, poolerActivation, classifier string
}

// layerNames are the names of a layer's weights, which follow the stem and the layer's number.
type layerNames struct {
	stem                                    string
	query, key, value, merge, attentionNorm string
	expand, shrink, outputNorm              string
}

var bertLayer = layerNames{
	stem:  "encoder.layer",
	query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
	merge: "attention.output.dense", attentionNorm: "attention.output.LayerNorm",
	expand: "intermediate.dense", shrink: "output.dense", outputNorm: "output.LayerNorm",
}

// roberta returns RoBERTa or XLM-R, which differ only in their tokenizers.
func roberta(tokenizerClass string) family {
	return family{
		prefix: "roberta.", layer: bertLayer, tokenizerClass: tokenizerClass, hasSegments: true, offsetsPositions: true,
		pooler: "classifier.dense", poolerActivation: "tanh", classifier: "classifier.out_proj",
	}
}

// families are listed by the model_type of config.json.
var families = map[string]family{
	"bert": {
		prefix: "bert.", layer: bertLayer, tokenizerClass: bertTokenizer, hasSegments: true,
		pooler: "pooler.dense", poolerActivation: "tanh", classifier: "classifier",
	},
	"roberta":     roberta(roBERTaTokenizer),
	"xlm-roberta": roberta(xlmRoBERTaTokenizer),
	"mpnet": {
		prefix: "mpnet.", tokenizerClass: mpNetTokenizer, hasRelativeBias: true, offsetsPositions: true,
		layer: layerNames{
			stem:  "encoder.layer",
			query: "attention.attn.q", key: "attention.attn.k", value: "attention.attn.v",
			merge: "attention.attn.o", attentionNorm: "attention.LayerNorm",
			expand: "intermediate.dense", shrink: "output.dense", outputNorm: "output.LayerNorm",
		},
		pooler: "classifier.dense", poolerActivation: "tanh", classifier: "classifier.out_proj",
	},
	"distilbert": {
		prefix: "distilbert.", tokenizerClass: distilBERTTokenizer,
		layer: layerNames{
			stem:  "transformer.layer",
			query: "attention.q_lin", key: "attention.k_lin", value: "attention.v_lin",
			merge: "attention.out_lin", attentionNorm: "sa_layer_norm",
			expand: "ffn.lin1", shrink: "ffn.lin2", outputNorm: "output_layer_norm",
		},
		pooler: "pre_classifier", poolerActivation: "relu", classifier: "classifier",
	},
}
