package bench

import (
	"cmp"
	"errors"
	"flag"
	"slices"
	"strings"
)

// A Selection is the work that a command line asks for. Each field is a
// comma-separated list.
type Selection struct {
	Shapes, DTypes, Layouts string
}

// Define adds the selection's flags to a set.
func (s *Selection) Define(flags *flag.FlagSet) {
	flags.StringVar(&s.Shapes, "shapes", "", "use this `list` of shapes in place of the op's sweep")
	flags.StringVar(&s.DTypes, "dtypes", "f32", "`list` of f32, f64, f16, bf16, f8e4m3fn, f8e5m2, i8, i32, or block formats such as q4_0")
	flags.StringVar(&s.Layouts, "layouts", "", "`list` of nn, nt, tn, tt: which factors are stored transposed (default nn,nt for gemm)")
}

// Works returns every combination for some ops. A block format takes only those shapes
// of a sweep that suit it.
func (s *Selection) Works(ops []string) ([]Work, error) {
	var works []Work
	for _, op := range ops {
		shapes := List(cmp.Or(s.Shapes, strings.Join(Sweep(op), ",")))
		layouts := "nn"
		if op == "gemm" {
			layouts = "nn,nt"
		}
		for _, dt := range List(s.DTypes) {
			for _, shape := range shapes {
				for _, order := range List(cmp.Or(s.Layouts, layouts)) {
					w, err := NewWork(op, shape, dt, order)
					if s.Shapes == "" && errors.Is(err, errPartialBlock) {
						continue
					}
					if err != nil {
						return nil, err
					}
					if !slices.ContainsFunc(works, func(other Work) bool { return other.String() == w.String() }) {
						works = append(works, w)
					}
				}
			}
		}
	}
	return works, nil
}

// List splits a list at its commas. An empty one has one empty entry.
func List(list string) []string {
	entries := strings.Split(list, ",")
	for i, entry := range entries {
		entries[i] = strings.TrimSpace(entry)
	}
	return entries
}
