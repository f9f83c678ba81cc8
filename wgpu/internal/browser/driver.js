// The JavaScript half of Weft's browser driver. The Go half evaluates this text
// with its last line turned into a return, so it may import nothing.

/** The commands in a stream, in the order of their constants in stream.go. */
const [BUFFER, LAYOUT, BIND_GROUP, RELEASE, RELEASE_PIPELINE, WRITE, UNMAP, SUBMIT] = [0, 1, 2, 3, 4, 5, 6, 7];

/** Stands for an absent object or offset. */
const NONE = 0xffffffff;

const COMPUTE_STAGE = 4;
const MAP_READ = 1;
const RESOLVE_USAGE = 0x204;
const MAX_TIMESTAMPS = 512;

/** Firefox notices finished work only on a 100 ms timer, or when something is submitted. */
const NEEDS_POLLING = navigator.userAgent.includes("Firefox/");

/** A pause between polls lasts 1/OVERSLEEP of the wait so far, which bounds both the time lost and the polls. */
const OVERSLEEP = 16;

/** @type {GPUErrorFilter[]} */
const FILTERS = ["validation", "out-of-memory", "internal"];

/** @type {GPUBufferBindingLayout[]} Indexed by driver.Access. */
const ACCESS = [{ type: "read-only-storage" }, { type: "storage" }, { type: "uniform", hasDynamicOffset: true }];

/** @type {Record<string, string>} Weft's names for the optional features that it uses. */
const FEATURES = { "shader-f16": "f16", subgroups: "subgroups", "timestamp-query": "timestamps" };

const LIMITS = [
  "maxBufferSize",
  "maxStorageBufferBindingSize",
  "maxStorageBuffersPerShaderStage",
  "minStorageBufferOffsetAlignment",
  "minUniformBufferOffsetAlignment",
  "maxComputeWorkgroupsPerDimension",
  "maxComputeInvocationsPerWorkgroup",
  "maxComputeWorkgroupSizeX",
  "maxComputeWorkgroupSizeY",
  "maxComputeWorkgroupSizeZ",
  "maxComputeWorkgroupStorageSize",
  "maxImmediateSize",
];

/**
 * @typedef {{value: GPUBuffer | number} | {cause: "rejected" | "memory" | "lost", message: string}} Outcome
 * @typedef {(failure: string) => void} Report Told of each finished batch with "", or else of the device's loss.
 */

/** @param {unknown} error */
const explain = (error) => String(/** @type {{message?: string}} */ (error)?.message ?? error) || "no reason given";

/**
 * Adds the compiler's errors to a message that lacks them, as Firefox's do.
 * @param {string} message
 * @param {GPUShaderModule} module
 */
async function withDiagnostics(message, module) {
  const { messages } = await module.getCompilationInfo();
  const missing = messages.filter((m) => m.type === "error" && !message.includes(m.message));
  return message + missing.map((m) => `\n:${m.lineNum}:${m.linePos} error: ${m.message.trim()}`).join("");
}

/** An open device, and the objects that Go knows by number. */
class Connection {
  /** @type {any[]} */
  objects = [];
  /** @type {any[]} Numbered apart from the objects, since they arrive at any time. */
  pipelines = [];
  bytes = new Uint8Array(0);
  words = new Uint32Array(0);
  at = 0;
  failure = "";
  /** @type {Promise<unknown>} Settles when the last batch has been reported. */
  reported = Promise.resolve();
  /** @type {Report} */
  report = () => {};
  /** @type {{queries: GPUQuerySet, resolved: GPUBuffer} | undefined} */
  clock;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  nextPoll;

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    device.lost.then((info) => this.fail(info.message || info.reason));
    // A scope is always open, so that no error goes to the console, or unnoticed.
    this.pushScopes();
  }

  pushScopes() {
    for (const filter of FILTERS) this.device.pushErrorScope(filter);
  }

  /** @returns {Promise<GPUError | undefined>} The error most likely to have caused the others. */
  async popScopes() {
    const [internal, memory, validation] = await Promise.all(FILTERS.map(() => this.device.popErrorScope()));
    return memory ?? internal ?? validation ?? undefined;
  }

  /** @param {string} message */
  fail(message) {
    if (this.failure) return;
    this.failure = message;
    this.report(message);
  }

  /**
   * Returns the array that the next stream is to be copied into.
   * @param {number} size
   */
  reserve(size) {
    this.bytes = new Uint8Array(size);
    this.words = new Uint32Array(this.bytes.buffer);
    return this.bytes;
  }

  word() {
    return this.words[this.at++];
  }

  size() {
    return this.word() + this.word() * 2 ** 32;
  }

  object() {
    const id = this.word();
    return id === NONE ? undefined : this.objects[id];
  }

  /** @param {number} end The number of words in the stream. */
  replay(end) {
    try {
      for (this.at = 0; this.at < end; ) this.run(this.word());
    } catch (error) {
      queueMicrotask(() => this.fail(explain(error)));
    }
  }

  /** @param {number} command */
  run(command) {
    const { device, objects } = this;
    switch (command) {
      case BUFFER:
        objects[this.word()] = device.createBuffer({ size: this.size(), usage: this.word() });
        break;
      case LAYOUT:
        objects[this.word()] = device.createBindGroupLayout({
          entries: this.list((binding) => ({ binding, visibility: COMPUTE_STAGE, buffer: ACCESS[this.word()] })),
        });
        break;
      case BIND_GROUP:
        objects[this.word()] = device.createBindGroup({
          layout: this.object(),
          entries: this.list((binding) => ({
            binding,
            resource: { buffer: this.object(), offset: this.size(), size: this.size() },
          })),
        });
        break;
      case RELEASE: {
        const id = this.word();
        objects[id].destroy?.();
        objects[id] = undefined;
        break;
      }
      case RELEASE_PIPELINE:
        this.pipelines[this.word()] = undefined;
        break;
      case WRITE: {
        const [buffer, offset, count] = [this.object(), this.size(), this.word()];
        device.queue.writeBuffer(buffer, offset, this.words, this.at, count);
        this.at += count;
        break;
      }
      case UNMAP:
        this.object().unmap();
        break;
      case SUBMIT:
        this.submit();
        break;
      default:
        throw new Error(`unknown command ${command}`);
    }
  }

  /**
   * Reads a count, and then that many items.
   * @template T
   * @param {(index: number) => T} read
   */
  list(read) {
    const items = [];
    for (let i = 0, n = this.word(); i < n; i++) items.push(read(i));
    return items;
  }

  submit() {
    const encoder = this.device.createCommandEncoder();
    const [count, uniforms, timed] = [this.word(), this.object(), this.word()];
    const staging = this.object();
    const readback = this.list(() => ({ source: this.object(), offset: this.size(), size: this.size() }));
    if (timed) {
      readback[0].source = this.recordTimed(encoder, count, uniforms);
    } else if (count > 0) {
      this.record(encoder.beginComputePass(), count, uniforms);
    }
    let size = 0;
    for (const range of readback) {
      encoder.copyBufferToBuffer(range.source, range.offset, staging, size, range.size);
      size += range.size;
    }
    this.device.queue.submit([encoder.finish()]);

    // A cancelled read destroys its buffer, which fails the map but not the device.
    const mapped = staging?.mapAsync(MAP_READ, 0, size).catch(() => {});
    const done = this.device.queue.onSubmittedWorkDone();
    this.reported = Promise.all([this.popScopes(), mapped, done, this.reported]).then(
      ([error]) => (error ? this.fail(explain(error)) : this.failure || this.report("")),
      (error) => this.fail(explain(error)),
    );
    this.pushScopes();
    if (NEEDS_POLLING) this.pollUntil(this.reported);
  }

  /**
   * Submits nothing, again and again, until the last batch has finished.
   * @param {Promise<unknown>} finished
   */
  pollUntil(finished) {
    const start = performance.now();
    const poll = () => {
      if (this.failure) return;
      this.device.queue.submit([]);
      this.nextPoll = setTimeout(poll, (performance.now() - start) / OVERSLEEP);
    };
    clearTimeout(this.nextPoll);
    this.nextPoll = setTimeout(poll);
    finished.then(() => finished === this.reported && clearTimeout(this.nextPoll));
  }

  /**
   * Fills a pass with dispatches from the stream, and ends it.
   * @param {GPUComputePassEncoder} pass
   * @param {number} count
   * @param {GPUBindGroup} uniforms
   */
  record(pass, count, uniforms) {
    const { objects, pipelines, words } = this;
    let { at } = this;
    for (let pipeline = NONE; count > 0; count--) {
      if (words[at] !== pipeline) pass.setPipeline(pipelines[(pipeline = words[at])]);
      pass.setBindGroup(0, objects[words[at + 1]]);
      if (words[at + 5] !== NONE) pass.setBindGroup(1, uniforms, words, at + 5, 1);
      const immediates = words[at + 6];
      if (immediates > 0) /** @type {any} */ (pass).setImmediates(0, words, at + 7, immediates);
      pass.dispatchWorkgroups(words[at + 2], words[at + 3], words[at + 4]);
      at += 7 + immediates;
    }
    this.at = at;
    pass.end();
  }

  /**
   * Gives each dispatch a timed pass, and returns the buffer of their timestamps.
   * @param {GPUCommandEncoder} encoder
   * @param {number} count
   * @param {GPUBindGroup} uniforms
   */
  recordTimed(encoder, count, uniforms) {
    const { queries, resolved } = (this.clock ??= {
      queries: this.device.createQuerySet({ type: "timestamp", count: MAX_TIMESTAMPS }),
      resolved: this.device.createBuffer({ size: 8 * MAX_TIMESTAMPS, usage: RESOLVE_USAGE }),
    });
    for (let i = 0; i < 2 * count; i += 2) {
      const timestampWrites = { querySet: queries, beginningOfPassWriteIndex: i, endOfPassWriteIndex: i + 1 };
      this.record(encoder.beginComputePass({ timestampWrites }), 1, uniforms);
    }
    encoder.resolveQuerySet(queries, 0, 2 * count, resolved, 0);
    return resolved;
  }

  /**
   * Returns the start of a mapped buffer, or null if the map failed.
   * @param {number} id
   * @param {number} size A multiple of 4.
   */
  mapped(id, size) {
    const buffer = this.objects[id];
    if (buffer.mapState !== "mapped") return null;
    return new Uint8Array(buffer.getMappedRange(0, size));
  }

  /**
   * Makes a buffer, and finds out whether there was memory for it.
   * @param {number} size
   * @param {number} usage
   * @returns {Promise<Outcome>}
   */
  async allocate(size, usage) {
    this.pushScopes();
    const buffer = this.device.createBuffer({ size, usage });
    const error = await this.popScopes();
    if (!error && !this.failure) return { value: buffer };
    buffer.destroy();
    return this.failure ? { cause: "lost", message: this.failure } : { cause: "memory", message: explain(error) };
  }

  /**
   * Makes a pipeline, and returns its id. The error scopes are closed before the
   * first wait, so other work may go on meanwhile.
   * @param {string} code
   * @param {string} entryPoint
   * @param {number} immediateSize
   * @param {number[]} layouts
   * @returns {Promise<Outcome>}
   */
  async compile(code, entryPoint, immediateSize, ...layouts) {
    const { device } = this;
    const descriptor = { bindGroupLayouts: layouts.map((id) => this.objects[id]), immediateSize };
    this.pushScopes();
    const module = device.createShaderModule({ code });
    const layout = device.createPipelineLayout(descriptor);
    const pipeline = device.createComputePipelineAsync({ layout, compute: { module, entryPoint } });
    const [early, late] = await Promise.all([this.popScopes(), pipeline.then(() => undefined, explain)]);
    if (this.failure) return { cause: "lost", message: this.failure };
    if (early || late) return { cause: "rejected", message: await withDiagnostics(explain(early ?? late), module) };
    const compiled = await pipeline;
    const vacant = this.pipelines.indexOf(undefined);
    const id = vacant < 0 ? this.pipelines.length : vacant;
    this.pipelines[id] = compiled;
    return { value: id };
  }

  /**
   * @param {number} id
   * @param {object} object
   */
  keep(id, object) {
    this.objects[id] = object;
  }

  close() {
    this.report = () => {};
    clearTimeout(this.nextPoll);
    this.device.destroy();
  }
}

/** @param {GPUAdapter} adapter */
function describe(adapter) {
  const { vendor, architecture, device, description } = adapter.info;
  const language = navigator.gpu.wgslLanguageFeatures;
  const supported = /** @type {Record<string, number>} */ (/** @type {unknown} */ (adapter.limits));
  const requiredLimits = Object.fromEntries(LIMITS.filter((name) => supported[name]).map((name) => [name, supported[name]]));
  const requiredFeatures = /** @type {GPUFeatureName[]} */ (Object.keys(FEATURES).filter((name) => adapter.features.has(name)));

  const features = requiredFeatures.map((name) => FEATURES[name]);
  if (language?.has("packed_4x8_integer_dot_product")) features.push("packed-dot");
  if (language?.has("immediate_address_space") && supported.maxImmediateSize) features.push("immediates");
  return {
    name: description || [vendor, architecture, device].filter(Boolean).join(" ") || "WebGPU adapter",
    vendor,
    software: Boolean(adapter.info.isFallbackAdapter) || /swiftshader|llvmpipe|warp|software/i.test(architecture),
    browser: navigator.userAgent,
    features: features.join(" "),
    limits: requiredLimits,
    open: async () => new Connection(await adapter.requestDevice({ requiredFeatures, requiredLimits })),
  };
}

/** A browser lists no adapters, so this asks for the fastest and then for the most frugal. */
async function adapters() {
  /** @type {GPURequestAdapterOptions[]} */
  const requests = [{ powerPreference: "high-performance" }, { powerPreference: "low-power" }];
  const found = [];
  for (const request of requests) {
    const adapter = await navigator.gpu.requestAdapter(request);
    if (!adapter) break; // asking again would only repeat the browser's warning
    found.push(describe(adapter));
  }
  return found;
}

export default adapters;
