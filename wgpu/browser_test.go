//go:build js

package wgpu_test

import (
	"strings"
	"syscall/js"
	"testing"

	"github.com/weftgpu/weft/dtype"
	"github.com/weftgpu/weft/internal/core/backend"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
	"github.com/weftgpu/weft/wgpu"
)

// function makes an async JavaScript function of the given parameters and body.
func function(parameters, body string) js.Value {
	return js.Global().Get("Function").New("return async (" + parameters + ") => {" + body + "}").Invoke()
}

func await(t testing.TB, promise js.Value) js.Value {
	t.Helper()
	settled := make(chan js.Value, 1)
	done := js.FuncOf(func(_ js.Value, args []js.Value) any {
		settled <- args[0].Index(0)
		return nil
	})
	defer done.Release()
	js.Global().Get("Promise").Call("allSettled", []any{promise}).Call("then", done)
	outcome := <-settled
	if outcome.Get("status").String() != "fulfilled" {
		t.Fatal(js.Global().Call("String", outcome.Get("reason")).String())
	}
	return outcome.Get("value")
}

func TestDestroyedDevice(t *testing.T) { survivesDestroy(t, needDriver(t, "browser")) }

// failAllocations makes the browser fail, late as it does when memory is short,
// each request for a buffer of one size.
func failAllocations(t *testing.T, size int) (restore func()) {
	undo := await(t, function("size", `
		const { createBuffer } = GPUDevice.prototype;
		GPUDevice.prototype.createBuffer = function (descriptor) {
			return createBuffer.call(this, descriptor.size === size ? { ...descriptor, size: 2 ** 50 } : descriptor);
		};
		return () => { GPUDevice.prototype.createBuffer = createBuffer; };`).Invoke(size))
	t.Cleanup(func() { undo.Invoke() })
	return func() { undo.Invoke() }
}

func TestFailedLargeAllocationHarmsNothing(t *testing.T) {
	dev := open(t, needDriver(t, "browser"))
	s := ops.NewScope(t.Context(), dev)
	defer s.Close()
	failAllocations(t, 4<<20)
	wantError(t, s.Zeros(dtype.F32, 1<<20).Err(), tensor.ErrOutOfMemory)
	check(t, workout(t.Context(), dev))
}

func TestFailedSmallAllocationLosesTheDevice(t *testing.T) {
	survivesLoss(t, needDriver(t, "browser"), func(r *rig) func() {
		restore := failAllocations(t, 1<<16)
		_, err := r.Alloc(1 << 16)
		check(t, err)
		return restore
	})
}

// BenchmarkSmallRead shows what the polling is for.
func TestOnlyFirefoxIsPolledAndOnlyWhileBusy(t *testing.T) {
	r := newRig(t, needDriver(t, "browser"), backend.Downgrade{})
	y, k := r.upload(0, 0, 0, 0), r.kernel(churn())
	watch := await(t, function("", `
		const { submit } = GPUQueue.prototype;
		const watch = { polls: 0, stop: () => { GPUQueue.prototype.submit = submit; } };
		GPUQueue.prototype.submit = function (commands) {
			if (commands.length === 0) watch.polls++;
			submit.call(this, commands);
		};
		return watch;`).Invoke())
	defer watch.Call("stop")
	pause := func() { await(t, function("", "await new Promise((resume) => setTimeout(resume, 50));").Invoke()) }

	r.run(k, y)
	r.expect(y, 1)
	pause()
	polls := watch.Get("polls").Int()
	firefox := strings.Contains(js.Global().Get("navigator").Get("userAgent").String(), "Firefox/")
	if pause(); firefox != (polls > 0) || watch.Get("polls").Int() != polls {
		t.Errorf("%d polls for a read, and %d once the device was idle", polls, watch.Get("polls").Int()-polls)
	}
}

func TestInWorker(t *testing.T) {
	needDriver(t, "browser")
	const worker = `
		onmessage = async ({ data: page }) => {
			importScripts(new URL("wasm_exec.js", page));
			let output = "";
			fs.writeSync = (_, bytes) => ((output += new TextDecoder().decode(bytes)), bytes.length);
			const go = new Go();
			go.argv = ["test", "-test.v", "-test.run=^TestTwoDevices$"];
			go.exit = () => postMessage(output);
			go.run((await WebAssembly.instantiateStreaming(fetch(new URL("program.wasm", page)), go.importObject)).instance);
		};`
	output := await(t, function("source", `
		const worker = new Worker(URL.createObjectURL(new Blob([source])));
		return new Promise((resolve, reject) => {
			worker.onmessage = (event) => resolve(event.data);
			worker.onerror = (event) => reject(event.message);
			worker.postMessage(location.href);
		}).finally(() => worker.terminate());`).Invoke(worker)).String()
	if !strings.Contains(output, "--- PASS: TestTwoDevices/browser") {
		t.Errorf("the worker printed:\n%s", output)
	}
}

func TestNoWebGPU(t *testing.T) {
	undo := await(t, function("", `
		Object.defineProperty(navigator, "gpu", { value: undefined, configurable: true });
		return () => delete navigator.gpu;`).Invoke())
	defer undo.Invoke()
	_, err := wgpu.Open(t.Context(), wgpu.Options{})
	wantError(t, err, wgpu.ErrNoAdapter)
}
