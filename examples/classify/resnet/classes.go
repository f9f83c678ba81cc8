package resnet

import (
	_ "embed"
	"strings"
	"sync"
)

// classes.txt gives the first WordNet name of each ImageNet class, as timm
// lists them. See the NOTICE file beside it.
//
//go:embed classes.txt
var classes string

// Classes returns the names of the 1000 classes, in the order of the logits.
var Classes = sync.OnceValue(func() []string {
	return strings.FieldsFunc(classes, func(r rune) bool { return r == '\n' || r == '\r' })
})
