// Shaderreport takes the shaders that GPUs get by default through Rust's naga
// and AMD's compiler, prints what became of them, and fails if one breaks a
// rule. scripts/shader-report builds its helpers and runs it, and
// docs/shader-report.md defines its measures.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// options holds the flags. Each pattern selects from one list.
type options struct {
	sample, profile, naga, family regexp.Regexp
	dump                          string
}

func main() {
	var o options
	everything := regexp.MustCompile("")
	flag.TextVar(&o.sample, "run", everything, "only the samples that match this `regexp`")
	flag.TextVar(&o.profile, "profile", everything, "only the profiles that match this `regexp`: discrete, integrated, fxc-discrete, fxc-integrated, fxc-software")
	flag.TextVar(&o.naga, "naga", everything, "only the versions that match this `regexp`: 0.19, 22, 27")
	flag.TextVar(&o.family, "family", everything, "only the Radeons that match this `regexp`: vega10, navi21; with none, naga alone runs")
	flag.StringVar(&o.dump, "dump", "", "keep the WGSL, its translations and the machine code in this `folder`")
	flag.Parse()
	if err := run(&o); err != nil {
		fmt.Fprintln(os.Stderr, "shader report:", err)
		os.Exit(1)
	}
}

func run(o *options) (err error) {
	c := compilers{
		naga: os.Getenv("WEFT_REPORT_NAGA"), radv: os.Getenv("WEFT_REPORT_RADV"), folder: o.dump,
		families: matching(&o.family, families, func(name string) string { return name }),
	}
	switch {
	case c.naga == "" || c.radv == "":
		return errors.New("run it through scripts/shader-report, which builds its helpers")
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; -run selects samples", flag.Arg(0))
	case o.dump != "":
		err = os.MkdirAll(o.dump, 0o755)
	default:
		c.folder, err = os.MkdirTemp("", "weft-shader-report")
		defer func() { err = cmp.Or(err, os.RemoveAll(c.folder)) }()
	}
	if err != nil {
		return err
	}
	shaders, err := o.shaders()
	if err != nil {
		return err
	}
	results := make([]result, len(shaders))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range shaders {
		group.Go(func() (err error) {
			results[i], err = c.compile(s)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return report(shaders, results)
}

// shaders returns those that the options select.
func (o *options) shaders() ([]*shader, error) {
	profiles := matching(&o.profile, profiles, func(p profile) string { return p.name })
	drivers := matching(&o.naga, drivers, func(d driver) string { return d.naga })
	var all []*shader
	for _, s := range matching(&o.sample, samples(), func(s sample) string { return s.name }) {
		shaders, err := shadersOf(s, profiles, drivers)
		if err != nil {
			return nil, err
		}
		all = append(all, shaders...)
	}
	if len(all) == 0 {
		return nil, errors.New("no shader matches")
	}
	return all, nil
}

func matching[T any](pattern *regexp.Regexp, list []T, name func(T) string) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !pattern.MatchString(name(item)) })
}

// report prints the table and then the faults, and fails if there are any.
func report(shaders []*shader, results []result) error {
	if err := writeTable(os.Stdout, shaders, results); err != nil {
		return err
	}
	faulty := 0
	for i, s := range shaders {
		found := faults(s, results[i])
		for _, fault := range found {
			fmt.Printf("FAIL %s: %s\n", s.file, fault)
		}
		faulty += min(len(found), 1)
	}
	if faulty > 0 {
		return fmt.Errorf("%d of %d shaders break a rule", faulty, len(shaders))
	}
	fmt.Printf("All %d shaders keep the rules.\n", len(shaders))
	return nil
}
