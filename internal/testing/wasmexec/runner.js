// Runs program.wasm, and reports its output and its end to the wasmexec command.

/**
 * What wasm_exec.js and the command add to the page.
 * @typedef {object} Host
 * @property {(json: string) => void} reportToRunner
 * @property {{writeSync: (fd: number, bytes: Uint8Array) => number}} fs
 * @property {new () => GoRuntime} Go
 */

/**
 * @typedef {object} GoRuntime
 * @property {string[]} argv
 * @property {Record<string, string>} env
 * @property {(status: number) => void} exit
 * @property {WebAssembly.Imports} importObject
 * @property {(instance: WebAssembly.Instance) => Promise<void>} run
 */

const host = /** @type {Host} */ (/** @type {unknown} */ (globalThis));

/** @param {{fd: number, data: string} | {status: number} | {failure: string}} message */
function report(message) {
  host.reportToRunner(JSON.stringify(message));
}

/** @param {unknown} reason */
function fail(reason) {
  report({ failure: `uncaught in JavaScript: ${reason instanceof Error ? reason.stack : reason}` });
}

addEventListener("error", (event) => fail(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => fail(event.reason));

/**
 * Bytes travel as base64, since a write may end in the middle of a character.
 * @param {number} fd
 * @param {Uint8Array} bytes
 */
host.fs.writeSync = (fd, bytes) => {
  report({ fd, data: btoa(Array.from(bytes, (b) => String.fromCharCode(b)).join("")) });
  return bytes.length;
};

const program = await (await fetch("program.json")).json();
const go = new host.Go();
go.argv = program.Args;
go.env = program.Env ?? {};
go.exit = (/** @type {number} */ status) => report({ status });
const { instance } = await WebAssembly.instantiateStreaming(fetch("program.wasm"), go.importObject);
await go.run(instance);

export {};
