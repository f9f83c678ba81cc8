package wgpu_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/wgpu/internal/plan"
)

// slowShader is accumulate under a mark that stallCompiler looks for.
func slowShader(n int) plan.Dispatch {
	d := accumulate(1)
	d.Shader = shader("slow", fmt.Sprintf("%s // slow %d", accumulateSource, n))
	return d
}

// stallCompiler makes each slowShader tell of its arrival in the compiler, and
// stay there until resume is called.
func stallCompiler(r *rig) (arrived <-chan struct{}, resume func()) {
	arrivals := make(chan struct{}, 16)
	stall, resume := context.WithCancel(r.t.Context())
	r.spy.rewrite = func(source string) string {
		if strings.Contains(source, "// slow") {
			arrivals <- struct{}{}
			<-stall.Done()
		}
		return source
	}
	return arrivals, resume
}

func TestLongCompileHoldsNobodyUp(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		arrived, resume := stallCompiler(r)
		impatient, cancel := context.WithCancel(t.Context())
		var first, second errgroup.Group
		first.Go(func() error {
			_, err := r.Build(impatient, &plan.Plan{Dispatches: []plan.Dispatch{slowShader(0)}})
			return err
		})
		<-arrived
		second.Go(func() error { return r.build(slowShader(0)) })

		x, y := r.upload(1, 2, 3, 4), r.upload(0, 0, 0, 0)
		r.run(r.kernel(accumulate(1)), x, y)
		r.expect(y, 2, 3, 4, 5)

		cancel()
		wantError(t, first.Wait(), context.Canceled)
		resume()
		check(t, second.Wait())
		r.run(r.kernel(slowShader(0)), x, y)
		r.expect(y, 4, 6, 8, 10)
		if n := r.spy.calls["NewPipeline"]; n != 2 {
			t.Errorf("two shaders took %d compiles", n)
		}
	})
}

func TestShadersCompileSideBySide(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		arrived, resume := stallCompiler(r)
		var group errgroup.Group
		group.Go(func() error { return r.build(slowShader(0), slowShader(1), slowShader(2)) })
		group.Go(func() error { return r.build(slowShader(3)) })
		for range 4 {
			<-arrived
		}
		resume()
		check(t, group.Wait())
	})
}

func TestCloseOutlastsAnAbandonedCompile(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		arrived, resume := stallCompiler(r)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-arrived
			cancel()
		}()
		_, err := r.Build(ctx, &plan.Plan{Dispatches: []plan.Dispatch{slowShader(0)}})
		wantError(t, err, context.Canceled)
		resume()
		check(t, r.Close()) // the spy objects to a call after this, and to a leak
	})
}

// distinctKernels returns live kernels that add 1, each with a pipeline of its own.
func distinctKernels(r *rig, n int, use func(k backend.Kernel)) (kernels []backend.Kernel) {
	for i := range n {
		d := accumulate(1)
		d.Shader.Key = i
		kernels = append(kernels, r.kernel(d))
		use(kernels[i])
	}
	return kernels
}

func TestPipelinesAreBounded(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		const kept, n = 3, 8
		r.KeepPipelines(kept)
		x, y := r.upload(0, 0, 0, 0), r.upload(0, 0, 0, 0)
		kernels := distinctKernels(r, n, func(k backend.Kernel) { r.run(k, x, y) }) // evicting what the open batch needs
		r.expect(y, n)
		if live := r.spy.live["NewPipeline"]; live != kept {
			t.Errorf("%d pipelines are live", live)
		}

		for range 3 {
			for _, k := range kernels {
				r.run(k, x, y)
			}
		}
		r.expect(y, 4*n)
		if compiles := r.spy.calls["NewPipeline"]; compiles != 2*n-kept {
			t.Errorf("a loop over %d shaders took %d compiles", n, compiles)
		}
	})
}

func TestLaunchOfEvictedShaderHonoursTheContext(t *testing.T) {
	eachRig(t, func(t *testing.T, r *rig) {
		r.KeepPipelines(1)
		x, y := r.upload(0, 0, 0, 0), r.upload(0, 0, 0, 0)
		k := r.kernel(slowShader(0))
		r.kernel(accumulate(1))

		arrived, resume := stallCompiler(r)
		ctx, cancel := context.WithCancel(t.Context())
		var launch errgroup.Group
		launch.Go(func() error { return r.launch(ctx, k, x, y) })
		<-arrived
		r.expect(y, 0)
		cancel()
		if _, ok := errors.AsType[backend.NotStarted](launch.Wait()); !ok {
			t.Errorf("got error %v", launch.Wait())
		}
		resume()
		r.run(k, x, y)
		r.expect(y, 1)
	})
}
