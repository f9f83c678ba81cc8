package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weftgpu/weft/wgpu/internal/shaderreport/isa"
)

// families are the Radeons to compile for, by RADV's names: GCN 5 and RDNA 2.
var families = []string{"vega10", "navi21"}

// compilers runs the two helpers, whose sources are in naga/ and radv/.
type compilers struct {
	naga, radv string // their executables
	folder     string // where they read and write
	families   []string
}

// A result is what the compilers made of a shader.
type result struct {
	refusal string // naga's error, if any
	builds  []build
}

// A build is a shader as compiled for one family.
type build struct {
	family                  string
	vectorRegisters         int
	scalarRegisters         int
	spills                  int
	scratch, workgroupBytes int
	waves                   int       // that one SIMD can hold
	hot                     *isa.Turn // nil if there is no loop
}

// compile fails only if a helper does. A shader that naga refuses is a result.
func (c *compilers) compile(s *shader) (result, error) {
	stem := filepath.Join(c.folder, s.file)
	if err := os.WriteFile(stem+".wgsl", []byte(s.source), 0o644); err != nil {
		return result{}, err
	}
	message, err := exec.Command(c.naga, s.driver.naga, stem).CombinedOutput()
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return result{refusal: fmt.Sprintf("%v\n%s", err, bytes.TrimSpace(message))}, nil
	}
	if err != nil || !s.goesToRADV() {
		return result{}, err
	}
	var r result
	for _, family := range c.families {
		b, err := c.build(stem, s.buffers, family)
		if err != nil {
			return result{}, fmt.Errorf("compiling %s for %s: %w", s.file, family, err)
		}
		r.builds = append(r.builds, b)
	}
	return r, nil
}

func (c *compilers) build(stem string, buffers int, family string) (build, error) {
	var message bytes.Buffer
	cmd := exec.Command(c.radv, stem+".spv", strconv.Itoa(buffers))
	cmd.Env, cmd.Stderr = append(os.Environ(), "RADV_FORCE_FAMILY="+family, "MESA_SHADER_CACHE_DISABLE=true"), &message
	output, err := cmd.Output()
	if err != nil {
		return build{}, fmt.Errorf("%w: %s", err, bytes.TrimSpace(message.Bytes()))
	}
	if err := os.WriteFile(stem+"."+family+".s", output, 0o644); err != nil {
		return build{}, err
	}
	return parseBuild(family, string(output))
}

// parseBuild reads what radv/compile.c prints.
func parseBuild(family, output string) (build, error) {
	statistics, listing, _ := strings.Cut(output, "\n\n")
	var errs []error
	statistic := func(name string) (value int) {
		_, rest, _ := strings.Cut("\n"+statistics, "\n"+name+": ")
		if _, err := fmt.Sscan(rest, &value); err != nil {
			errs = append(errs, fmt.Errorf("the driver gave no statistic %q", name))
		}
		return value
	}
	hot, err := isa.HotLoop(listing)
	b := build{
		family:          family,
		vectorRegisters: statistic("VGPRs"),
		scalarRegisters: statistic("SGPRs"),
		spills:          statistic("Spilled VGPRs") + statistic("Spilled SGPRs"),
		scratch:         statistic("Scratch size"),
		workgroupBytes:  statistic("LDS size"),
		waves:           statistic("Subgroups per SIMD"),
		hot:             hot,
	}
	return b, errors.Join(append(errs, err)...)
}
