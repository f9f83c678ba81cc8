//go:build js

package wasm

import (
	"context"
	"errors"
	"strings"
	"syscall/js"
	"testing"
	"time"
)

type sample struct {
	ID      int
	URLPath string
	Weights []float32
	Next    *sample
}

func echo[T any](v T) T { return v }

var testFuncs = map[string]any{
	"f32":     echo[[]float32],
	"bytes":   echo[[]byte],
	"i64s":    echo[[]int64],
	"u64s":    echo[[]uint64],
	"plurals": echo[struct{ IDs, MaxID, URLs, Urls int }],
	"ints":    echo[[]int],
	"u8":      echo[uint8],
	"flag":    echo[bool],
	"words":   echo[map[string][]string],
	"sample":  echo[*sample],
	"raw":     echo[js.Value],
	"nothing": func() {},
	"huge":    func() int64 { return 1 << 60 },
	"opaque":  time.Now,
	"cycle":   func() *sample { s := &sample{}; s.Next = s; return s },
	"fail":    func() (int, error) { return 1, errors.New("no luck") },
	"crash":   func(i int) int { return []int{}[i] },
	"await":   Await,
	"hang":    func(ctx context.Context) { <-ctx.Done() },
	"count": func(ctx context.Context, n int) (int, error) {
		for i := range n {
			if err := Progress(ctx, i); err != nil {
				return 0, err
			}
		}
		return n, nil
	},
}

// evaluate runs the body of an async function that sees testFuncs as go, and
// describes its result or its exception.
func evaluate(t *testing.T, body string) string {
	t.Helper()
	exports, err := export(testFuncs)
	if err != nil {
		t.Fatal(err)
	}
	run := js.Global().Get("Function").New("go", `
		const show = (_, v) => ArrayBuffer.isView(v) ? v.constructor.name + "(" + v + ")" : v;
		return (async () => { `+body+` })().then((v) => String(JSON.stringify(v, show)), String);`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	v, err := Await(ctx, run.Invoke(exports))
	if err != nil {
		t.Fatal(err)
	}
	return v.String()
}

func TestValuesRoundTrip(t *testing.T) {
	for call, want := range map[string]string{
		`f32(new Float32Array([1.5, NaN, -Infinity]))`:      `"Float32Array(1.5,NaN,-Infinity)"`,
		`f32(new Float32Array([1, 2, 3, 4]).subarray(1,3))`: `"Float32Array(2,3)"`,
		`f32([1, 2])`:                                 `"Float32Array(1,2)"`,
		`f32([])`:                                     `"Float32Array()"`,
		`f32(new Float32Array())`:                     `"Float32Array()"`,
		`bytes(new Uint8Array([7]).buffer)`:           `"Uint8Array(7)"`,
		`bytes(new Uint8ClampedArray([300]))`:         `"Uint8Array(255)"`,
		`i64s(new BigInt64Array([2n**62n]))`:          `"BigInt64Array(4611686018427387904)"`,
		`i64s([1n, 2, -(2n**63n)])`:                   `"BigInt64Array(1,2,-9223372036854775808)"`,
		`u64s([2n**64n - 1n])`:                        `"BigUint64Array(18446744073709551615)"`,
		`u8(255n)`:                                    `255`,
		`plurals({ids: 1, maxId: 2, urls: 3})`:        `{"iDs":1,"maxID":2,"urLs":0,"urls":3}`,
		`plurals({ids: 1, iDs: 2, URLs: 3, urls: 4})`: `{"iDs":2,"maxID":0,"urLs":3,"urls":4}`,
		`ints([-(2**53) + 1, 3])`:                     `[-9007199254740991,3]`,
		`flag(true, undefined)`:                       `true`,
		`words({["__proto__"]: ["é", "猫"]})`:          `{"__proto__":["é","猫"]}`,
		`sample(null)`:                                `null`,
		`sample({id: 1, urlPath: "a", next: {weights: [2]}})`: `{"id":1,"urlPath":"a","weights":"Float32Array()",` +
			`"next":{"id":0,"urlPath":"","weights":"Float32Array(2)","next":null}}`,
		`raw(5n).then(String)`: `"5"`,
		`nothing()`:            `undefined`,
	} {
		if got := evaluate(t, "return go."+call); got != want {
			t.Errorf("%s = %s, want %s", call, got, want)
		}
	}
}

func TestFailuresReject(t *testing.T) {
	for call, want := range map[string]string{
		`f32()`:                            "TypeError: f32: got 0 arguments, want 1",
		`f32(new Float64Array(1))`:         "TypeError: f32: argument 1: got Float64Array, want Float32Array or an Array",
		`f32([1, "2"])`:                    "argument 1: [1]: got String, want a number",
		`f32(new Array(4e9))`:              "argument 1: [0]: got Undefined, want a number",
		`f32([], 3)`:                       "argument 2: got Number, want {signal, onProgress}",
		`f32([], {signal: 1})`:             "signal: got Number, want an AbortSignal",
		`f32([], {onProgress: 1})`:         "onProgress: got Number, want a function",
		`u8(256)`:                          "256 does not fit uint8",
		`u8(-1)`:                           "-1 does not fit uint8",
		`u8(256n)`:                         "256 does not fit uint8",
		`i64s([2n**63n])`:                  "[0]: 9223372036854775808 does not fit int64",
		`u64s([-1n])`:                      "[0]: -1 does not fit uint64",
		`f32([1n])`:                        "got BigInt, want a number",
		`plurals({ids: "x"})`:              "ids: got String, want a number",
		`ints([0.5])`:                      "0.5 does not fit int",
		`ints([NaN])`:                      "NaN does not fit int",
		`flag(1)`:                          "got Number, want a boolean",
		`sample({next: {id: "x"}})`:        "next: id: got String, want a number",
		`sample({get id() { throw "x" }})`: "TypeError: sample: JavaScript error: x",
		`sample((s => s.next = s)({}))`:    "contains itself",
		`huge()`:                           "huge: result: 1152921504606846976 does not fit",
		`opaque()`:                         "time.Time has no exported fields",
		`cycle()`:                          "contains itself",
		`fail()`:                           "Error: no luck",
		`crash(3)`:                         "Error: panic: runtime error: index out of range [3]",
		`await(Promise.reject(new RangeError("r")))`:        "RangeError: r",
		`await(Promise.reject(null))`:                       "Error: null",
		`count(9, {onProgress() { throw URIError("u") }})`:  "URIError: u",
		`crash(3, {signal: AbortSignal.abort("too late")})`: "too late",
	} {
		if got := evaluate(t, "return go."+call); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", call, got, want)
		}
	}
}

func TestCallsBlockAndAbort(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"a call waits for the event loop": {
			`return go.await(new Promise((resolve) => setTimeout(resolve, 1, 7)))`, `7`},
		"a call waits for a later call": {
			`let open; const first = go.await(new Promise((resolve) => open = resolve));
			 open(await go.u8(1)); return first`, `1`},
		"a callback calls Go": {
			`const inner = []; await go.count(3, {onProgress: (i) => inner.push(go.u8(i))});
			 return Promise.all(inner)`, `[0,1,2]`},
		"arguments are copied at once": {
			`const xs = new Float32Array([1]), ys = go.f32(xs); xs[0] = 2; return ys`, `"Float32Array(1)"`},
		"a signal ends a wait": {
			`return go.hang({signal: AbortSignal.timeout(1)}).catch((e) => e.name)`, `"TimeoutError"`},
		"a signal ends Await": {
			`return go.await(new Promise(() => {}), {signal: AbortSignal.timeout(1)}).catch((e) => e.name)`, `"TimeoutError"`},
		"a signal reaches a busy loop": {
			`return go.count(2**50, {signal: AbortSignal.timeout(5)}).catch((e) => e.name)`, `"TimeoutError"`},
	} {
		if got := evaluate(t, c.body); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestServeRefusesWhatItCannotCall(t *testing.T) {
	for want, funcs := range map[string]map[string]any{
		"want a function": {"f": 3},
		"(nil)":           {"f": (func())(nil)},
		"variadic":        {"f": func(...int) {}},
		"one value":       {"f": func() (a, b int) { return }},
		"for a promise":   {"then": func() {}},
	} {
		if err := Serve(funcs); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestServeWithoutLoaderSetsGlobals(t *testing.T) {
	go func() { t.Error(Serve(map[string]any{"weftTestTwice": func(x int) int { return 2 * x }})) }()
	yield()
	if got := evaluate(t, `return weftTestTwice(21)`); got != "42" {
		t.Errorf("got %s, want 42", got)
	}
}

func TestNilContextIsAnError(t *testing.T) {
	var ctx context.Context
	if _, err := Await(ctx, js.Null()); !errors.Is(err, errNilContext) {
		t.Errorf("Await gave %v", err)
	}
	if err := Progress(ctx, 1); !errors.Is(err, errNilContext) {
		t.Errorf("Progress gave %v", err)
	}
}
