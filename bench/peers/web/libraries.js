// Each library does the work with its operands on its device, and waits for a GPU without reading back.

import { fourierWithTFJS } from "./fourier.js";
import { onnxModel, onnxOps } from "./onnx.js";
import { trainWithJaxJS, trainWithTFJS } from "./training.js";

/** @typedef {{op: string, shape: number[], dtype: string, layout?: string}} Work */
/** @typedef {{name?: string, data: Float32Array, shape: number[], transposed: boolean}} Operand */

/**
 * @typedef {object} Trial
 * @property {(at: number[]) => Promise<Iterable<number>>} sample
 * @property {(runs: number) => Promise<unknown>} run
 * @property {() => unknown} close
 */

/**
 * @typedef {object} Library
 * @property {string} name
 * @property {(work: Work, operands: Operand[]) => Promise<Trial | undefined>} prepare
 */

/** @type {(path: string) => Promise<any>} */
const importFile = (path) => import(new URL(path, import.meta.url).href);

/** @type {(name: string) => Promise<string>} */
const versionOf = async (name) => (await (await fetch(`node_modules/${name}/package.json`)).json()).version;

/** @type {(values: ArrayLike<number>, at: number[]) => number[]} */
const pick = (values, at) => at.map((i) => values[i]);

/**
 * @param {boolean} webgpu
 * @returns {Promise<Library>}
 */
async function weft(webgpu) {
  const go = await (await importFile("weft.js")).load("weft.wasm");
  await go.open(webgpu);
  return {
    name: "Weft",
    async prepare(work) {
      await go.prepare(work);
      return { sample: (at) => go.sample(at), run: (runs) => go.run(runs), close: () => go.close() };
    },
  };
}

/** @returns {Promise<Library>} */
async function jaxJS() {
  const jax = await importFile("node_modules/@jax-js/jax/dist/index.js");
  const { numpy: np, nn, lax } = jax;
  await jax.init("webgpu");
  jax.defaultDevice("webgpu");
  return {
    name: `jax-js ${await versionOf("@jax-js/jax")}`,
    async prepare({ op, shape }, operands) {
      if (op === "train-mlp") return trainWithJaxJS(jax, shape[0]);
      const pad = [shape[5] >> 1, shape[5] >> 1];
      /** @type {Record<string, (...x: any[]) => any>} */
      const functions = {
        gemm: np.matmul,
        gemv: np.matmul,
        conv: (x, w) => lax.conv(x, w, [shape[6], shape[6]], [pad, pad]),
        add: np.add,
        mul: np.multiply,
        exp: np.exp,
        tanh: np.tanh,
        gelu: (x) => nn.gelu(x, { approximate: false }),
        sum: (x) => np.sum(x),
        softmax: (x) => nn.softmax(x, -1),
        layernorm: (x) => nn.standardize(x, -1, { epsilon: 1e-5 }),
      };
      if (!functions[op]) return undefined;
      const inputs = operands.map((o) => np.array(o.data, { shape: o.shape }));
      const compiled = jax.jit((/** @type {any[]} */ ...x) =>
        functions[op](...x.map((t, i) => (operands[i].transposed ? t.transpose() : t))),
      );
      const step = () => compiled(...inputs.map((x) => x.ref));
      return {
        sample: async (at) => pick(await step().data(), at),
        async run(runs) {
          for (let i = 0; i < runs; i++) (await step().blockUntilReady()).dispose();
          await jax.getWebGPUDevice().queue.onSubmittedWorkDone();
        },
        close: () => [compiled, ...inputs].forEach((x) => x.dispose()),
      };
    },
  };
}

/** @type {(src: string) => Promise<unknown>} */
const loadScript = (src) =>
  new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));

/** @returns {Promise<Library>} */
async function tfJS() {
  await loadScript("node_modules/@tensorflow/tfjs-core/dist/tf-core.es2017.js");
  await loadScript("node_modules/@tensorflow/tfjs-backend-webgpu/dist/tf-backend-webgpu.es2017.js");
  await loadScript("node_modules/@tensorflow/tfjs-layers/dist/tf-layers.es2017.js"); // which registers the gradients
  const { tf } = /** @type {any} */ (globalThis);
  if (!(await tf.setBackend("webgpu"))) throw new Error("TF.js could not start its WebGPU backend");
  tf.env().set("WEBGPU_CPU_FORWARD", false);
  const finish = () => {
    const backend = tf.backend();
    if (backend.commandEncoder) {
      backend.endComputePassEncoder();
      backend.submitQueue();
    }
    return backend.queue.onSubmittedWorkDone();
  };
  return {
    name: `TF.js ${tf.version_core}`,
    async prepare({ op, shape }, operands) {
      if (op === "train-mlp") return trainWithTFJS(tf, shape[0]);
      if (op === "fft" || op === "rfft") return fourierWithTFJS(tf, op, shape, operands[0], finish);
      const transposed = operands.map((o) => o.transposed);
      /** @type {Record<string, (...x: any[]) => any>} */
      const functions = {
        gemm: (a, b) => tf.matMul(a, b, ...transposed),
        gemv: (a, x) => tf.matMul(a, tf.expandDims(x, 1), transposed[0]),
        conv: (x, w) => tf.conv2d(x, w, shape[6], shape[5] >> 1),
        add: tf.add,
        mul: tf.mul,
        exp: tf.exp,
        tanh: tf.tanh,
        sum: (x) => tf.sum(x),
        softmax: (x) => tf.softmax(x),
        layernorm(x) {
          const { mean, variance } = tf.moments(x, -1, true);
          return tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1e-5)));
        },
      };
      if (!functions[op]) return undefined;
      // Convolution gets the library's own order of axes, and is not charged for the change.
      const orders = [
        [0, 2, 3, 1],
        [2, 3, 1, 0],
      ];
      const inputs = tf.tidy(() =>
        operands.map((o, i) => (op === "conv" ? tf.transpose(tf.tensor(o.data, o.shape), orders[i]) : tf.tensor(o.data, o.shape))),
      );
      const step = () => tf.tidy(() => functions[op](...inputs));
      return {
        async sample(at) {
          const result = tf.tidy(() => (op === "conv" ? tf.transpose(step(), [0, 3, 1, 2]) : step()));
          return pick(await result.data().finally(() => result.dispose()), at);
        },
        run(runs) {
          for (let i = 0; i < runs; i++) step().dispose();
          return finish();
        },
        close: () => tf.dispose(inputs),
      };
    },
  };
}

/**
 * TF.js in plain JavaScript, for the transforms alone: its WebAssembly backend has none.
 * @returns {Promise<Library>}
 */
async function tfJSOnCPU() {
  await loadScript("node_modules/@tensorflow/tfjs-core/dist/tf-core.es2017.js");
  await loadScript("node_modules/@tensorflow/tfjs-backend-cpu/dist/tf-backend-cpu.es2017.js");
  const { tf } = /** @type {any} */ (globalThis);
  await tf.setBackend("cpu");
  return {
    name: `TF.js ${tf.version_core}`,
    prepare: async ({ op, shape }, operands) =>
      op === "fft" || op === "rfft" ? fourierWithTFJS(tf, op, shape, operands[0], async () => {}) : undefined,
  };
}

/**
 * Has ONNX Runtime Web run the benchmark's ONNX file on WebGPU, from inputs on the host to an output there.
 * @param {any} ort
 * @param {Operand[]} operands whose bytes are int64
 * @returns {Promise<Trial>}
 */
async function runModelFile(ort, operands) {
  const session = await ort.InferenceSession.create("onnx-model/model.onnx", { executionProviders: ["webgpu"] });
  const feeds = Object.fromEntries(operands.map((o) => [o.name, new ort.Tensor(new BigInt64Array(o.data.buffer), o.shape)]));
  return {
    sample: async (at) => pick((await session.run(feeds))[session.outputNames[0]].data, at),
    async run(runs) {
      for (let i = 0; i < runs; i++) await session.run(feeds);
    },
    close: () => session.release(),
  };
}

/** @returns {Promise<Library>} */
async function onnxRuntimeWeb() {
  const ort = await importFile("node_modules/onnxruntime-web/dist/ort.webgpu.min.mjs");
  ort.env.logLevel = "error";
  return {
    name: `ONNX Runtime Web ${await versionOf("onnxruntime-web")}`,
    async prepare(work, operands) {
      if (work.op === "onnx") return runModelFile(ort, operands);
      if (!onnxOps.includes(work.op)) return undefined;
      const options = { executionProviders: ["webgpu"], preferredOutputLocation: "gpu-buffer" };
      const { model, inputs } = onnxModel(work, operands);
      const session = await ort.InferenceSession.create(model, options);
      /** @type {GPUDevice} */
      const device = await ort.env.webgpu.device;
      const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST | GPUBufferUsage.COPY_SRC;
      const buffers = inputs.map(({ data }) => device.createBuffer({ size: Math.ceil(data.byteLength / 16) * 16, usage }));
      const feeds = Object.fromEntries(
        inputs.map(({ data, shape }, i) => {
          device.queue.writeBuffer(buffers[i], 0, /** @type {ArrayBuffer} */ (data.buffer));
          return [`x${i}`, ort.Tensor.fromGpuBuffer(buffers[i], { dataType: "float32", dims: shape })];
        }),
      );
      return {
        sample: async (at) => pick(await (await session.run(feeds)).y.getData(true), at),
        async run(runs) {
          for (let i = 0; i < runs; i++) (await session.run(feeds)).y.dispose();
          await device.queue.onSubmittedWorkDone();
        },
        async close() {
          buffers.forEach((buffer) => buffer.destroy());
          await session.release();
        },
      };
    },
  };
}

/** @returns {Promise<Library>} */
async function onnxRuntimeWasm() {
  const ort = await importFile("node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  ort.env.logLevel = "error";
  ort.env.wasm.numThreads = 1;

  /** @type {(work: Work, operands: Operand[]) => {model: Uint8Array | string, feeds: object}} */
  function describe(work, operands) {
    if (work.op === "minilm") {
      // These are the made-up texts of ../python/models.py, which exported the model.
      const ids = BigInt64Array.from({ length: work.shape[0] * work.shape[1] }, (_, i) => BigInt(1000 + ((i * 7) % 20000)));
      return { model: "onnx/minilm.onnx", feeds: { x: new ort.Tensor(ids, work.shape) } };
    }
    const { model, inputs } = onnxModel(work, operands);
    return { model, feeds: Object.fromEntries(inputs.map(({ data, shape }, i) => [`x${i}`, new ort.Tensor(data, shape)])) };
  }

  return {
    name: `ONNX Runtime Web ${await versionOf("onnxruntime-web")}`,
    async prepare(work, operands) {
      if (work.op !== "minilm" && !onnxOps.includes(work.op)) return undefined;
      const { model, feeds } = describe(work, operands);
      const session = await ort.InferenceSession.create(model, { executionProviders: ["wasm"] });
      return {
        sample: async (at) => pick((await session.run(feeds))[session.outputNames[0]].data, at),
        async run(runs) {
          for (let i = 0; i < runs; i++) await session.run(feeds);
        },
        close: () => session.release(),
      };
    },
  };
}

/** @type {Record<string, (webgpu: boolean) => Promise<Library>>} */
export const libraries = { weft, "jax-js": jaxJS, tfjs: tfJS, "tfjs-cpu": tfJSOnCPU, "ort-web": onnxRuntimeWeb, "ort-wasm": onnxRuntimeWasm };
