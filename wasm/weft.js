// Starts a Go program that calls wasm.Serve, on the page or in a Worker.
// Keep this file in one folder with wasm_exec.js, from the Go release that
// built the program. It is also the script of the Workers that it starts.

/**
 * A Go program's functions. Each takes its own arguments, then optionally a
 * {@link CallOptions}.
 * @typedef {Record<string, (...args: any[]) => Promise<any>>} Program
 */

/**
 * @typedef {object} CallOptions
 * @property {AbortSignal} [signal] Cancels the Go function's context.
 * @property {(report: any) => void} [onProgress] Receives what Go passes to wasm.Progress.
 */

/**
 * A message from a Worker about one call.
 * @typedef {{id: number, kind: "progress" | "result" | "error", value: any}} Reply
 */

/** The id under which a Worker answers the request to start its program. */
const startID = 0;

/**
 * Fetches and starts a Go program, and resolves once it has called wasm.Serve.
 * @param {string | URL} url The program's .wasm file.
 * @param {{worker?: boolean}} [options] With `worker`, the program gets a thread
 *   of its own, and so cannot hold up the page; it has no DOM there.
 * @returns {Promise<Program>}
 */
export async function load(url, { worker = false } = {}) {
  const { href } = new URL(url, globalThis.document?.baseURI ?? location.href);
  return worker ? startInWorker(href) : startHere(href);
}

/**
 * @param {string} url
 * @returns {Promise<Program>}
 */
async function startHere(url) {
  const global = /** @type {any} */ (globalThis);
  const [response] = await Promise.all([
    fetch(url),
    global.Go ?? import(new URL("wasm_exec.js", import.meta.url).href),
  ]);
  if (!response.ok) throw new Error(`${url}: HTTP status ${response.status}`);
  const go = new global.Go();
  const instance = await instantiate(response, go.importObject);

  /** @type {Set<(reason: Error) => void>} Rejects what an exit would leave waiting for good. */
  const waiting = new Set();
  /** @type {Error | undefined} */
  let exit;
  go.exit = (/** @type {number} */ code) => {
    exit = new Error(`the Go program exited with status ${code}; the console has its output`);
    for (const reject of waiting) reject(exit);
  };
  /** @param {() => Promise<any>} start */
  const unlessExited = (start) =>
    new Promise((resolve, reject) => {
      if (exit) throw exit;
      waiting.add(reject);
      start().then(resolve, reject).finally(() => waiting.delete(reject));
    });

  const callback = `weftLoader${Math.random()}`;
  go.env.WEFT_WASM_LOADER = callback;
  /** @type {Program} */
  const exports = await unlessExited(
    () =>
      new Promise((resolve, reject) => {
        global[callback] = resolve;
        go.run(instance).catch(reject);
      }),
  ).finally(() => delete global[callback]);
  return program(arities(exports), (name, args) => unlessExited(() => exports[name](...args)));
}

/**
 * @param {Response} response
 * @param {WebAssembly.Imports} imports
 */
async function instantiate(response, imports) {
  try {
    // Streaming insists on the right media type, which not every server knows.
    const { instance } = await (response.headers.get("Content-Type") === "application/wasm"
      ? WebAssembly.instantiateStreaming(response, imports)
      : WebAssembly.instantiate(await response.arrayBuffer(), imports));
    return instance;
  } catch (cause) {
    if (!(cause instanceof WebAssembly.CompileError)) throw cause;
    const message = `${response.url} is not a whole WebAssembly program that this browser can run: ${cause.message}`;
    throw new WebAssembly.CompileError(message);
  }
}

/**
 * @param {string} url
 * @returns {Promise<Program>}
 */
async function startInWorker(url) {
  const worker = new Worker(new URL(import.meta.url), { type: "module" });
  /** @type {Map<number, (reply: Omit<Reply, "id">) => void>} */
  const calls = new Map();
  let lastID = startID;
  worker.onmessage = ({ data }) => calls.get(data.id)?.(data);
  worker.onerror = (event) => {
    const value = new Error(event.message ?? `cannot start a Worker from ${import.meta.url}`);
    for (const receive of calls.values()) receive({ kind: "error", value });
  };

  /**
   * @param {{id: number} & Record<string, unknown>} message
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  async function request(message, { signal, onProgress }) {
    signal?.throwIfAborted();
    const abort = () => worker.postMessage({ id: message.id, abort: true });
    /** @type {unknown[]} What onProgress threw. */
    const thrown = [];
    try {
      signal?.addEventListener("abort", abort);
      worker.postMessage(message);
      /** @type {Omit<Reply, "id">} */
      const { kind, value } = await new Promise((resolve) =>
        calls.set(message.id, (reply) => {
          if (reply.kind !== "progress") return resolve(reply);
          try {
            if (!signal?.aborted && thrown.length === 0) onProgress?.(reply.value);
          } catch (error) {
            thrown.push(error);
            abort();
          }
        }),
      );
      signal?.throwIfAborted();
      if (thrown.length > 0) throw thrown[0];
      if (kind === "error") throw value;
      return value;
    } finally {
      calls.delete(message.id);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** @type {Record<string, number>} */
  const lengths = await request({ id: startID, url }, {}).catch((error) => {
    worker.terminate();
    throw error;
  });
  return program(lengths, async (name, args) => {
    const n = lengths[name];
    if (args.length < n || args.length > n + 1) throw new TypeError(`${name}: got ${args.length} arguments, want ${n}`);
    // Options stay on this side. The arguments go over, for Go to judge.
    const options = checkOptions(args[n] ?? {}, `${name}: argument ${n + 1}`);
    const own = args.slice(0, n);
    return request({ id: ++lastID, name, args: own }, options).catch((error) => {
      if (error?.name === "DataCloneError") own.forEach((arg, i) => checkCloneable(arg, `${name}: argument ${i + 1}`));
      throw error;
    });
  });
}

/**
 * Refuses what Go would refuse as a call's options, in the same words.
 * @param {any} options
 * @param {string} where Names the argument.
 * @returns {CallOptions}
 */
function checkOptions(options, where) {
  /** @type {(value: unknown) => string} */
  const classOf = (value) => Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (classOf(options) !== "Object") {
    throw new TypeError(`${where}: got ${classOf(options)}, want {signal, onProgress} or nothing`);
  }
  const [signal, onProgress] = [options.signal ?? undefined, options.onProgress ?? undefined];
  if (signal !== undefined && classOf(signal) !== "AbortSignal") {
    throw new TypeError(`${where}: signal: got ${classOf(signal)}, want an AbortSignal`);
  }
  if (onProgress !== undefined && typeof onProgress !== "function") {
    throw new TypeError(`${where}: onProgress: got ${classOf(onProgress)}, want a function`);
  }
  return { signal, onProgress };
}

/**
 * @param {unknown} argument
 * @param {string} where Names the argument.
 */
function checkCloneable(argument, where) {
  try {
    structuredClone(argument);
  } catch (cause) {
    throw new TypeError(`${where}: holds a function, an element or the like, which cannot be sent to a Worker`, { cause });
  }
}

/** Answers the requests of startInWorker, from inside the Worker. */
function serveRequests() {
  /** @type {Program} */
  let exports;
  /** @type {Map<number, AbortController>} */
  const calls = new Map();

  onmessage = async ({ data: { id, url, name, args, abort } }) => {
    if (abort) return calls.get(id)?.abort();
    /** @type {(kind: Reply["kind"], value: unknown) => void} */
    const reply = (kind, value) => postMessage({ id, kind, value });
    const controller = new AbortController();
    calls.set(id, controller);
    try {
      if (id === startID) {
        exports = await startHere(url);
        return reply("result", arities(exports));
      }
      /** @type {CallOptions} */
      const options = { signal: controller.signal, onProgress: (report) => reply("progress", report) };
      reply("result", await exports[name](...args, options));
    } catch (error) {
      reply("error", error);
    } finally {
      calls.delete(id);
    }
  };
}

/**
 * @param {Program} exports
 * @returns {Record<string, number>} How many arguments each function takes.
 */
function arities(exports) {
  return Object.fromEntries(Object.entries(exports).map(([name, f]) => [name, f.length]));
}

/**
 * @param {Record<string, number>} lengths
 * @param {(name: string, args: any[]) => Promise<any>} call
 * @returns {Program} Functions of those names and lengths that go through `call`.
 */
function program(lengths, call) {
  return Object.fromEntries(
    Object.entries(lengths).map(([name, length]) => [
      name,
      Object.defineProperty((/** @type {any[]} */ ...args) => call(name, args), "length", { value: length }),
    ]),
  );
}

// Only in a Worker that runs this very file is its address the location.
if (globalThis.location?.href === import.meta.url) serveRequests();
