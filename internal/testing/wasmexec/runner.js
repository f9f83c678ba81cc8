// Runs program.wasm, and reports its output and its end to the wasmexec command.

/**
 * What wasm_exec.js adds to the page.
 * @typedef {object} Host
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

/**
 * The request is synchronous, so reports arrive in order, even from a program that then never yields.
 * @param {{fd: number, data: string} | {status: number} | {failure: string}} message
 */
function report(message) {
  const request = new XMLHttpRequest();
  request.open("POST", "report", false);
  request.send(JSON.stringify(message));
}

/** @param {unknown} reason */
function fail(reason) {
  // Firefox leaves the message out of a stack.
  report({ failure: `uncaught in JavaScript: ${reason}\n${reason instanceof Error ? reason.stack : ""}` });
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

// The pending read keeps the response, and so its connection, from being collected.
(await fetch("lifeline")).arrayBuffer().catch(() => {});
const program = await (await fetch("program.json")).json();
const go = new host.Go();
go.argv = program.Args;
go.env = program.Env ?? {};
go.exit = (/** @type {number} */ status) => report({ status });
const { instance } = await WebAssembly.instantiateStreaming(fetch("program.wasm"), go.importObject);
await go.run(instance);

export {};
