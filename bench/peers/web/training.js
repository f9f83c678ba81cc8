// The perceptron of internal/apps/bench/training, with Adam, in jax-js and in TF.js.

/** @typedef {import("./libraries.js").Trial} Trial */

const sizes = [784, 512, 512, 10];
const classes = 10;
const batches = 4;
const [rate, beta1, beta2, epsilon] = [1e-3, 0.9, 0.999, 1e-8];

/** @type {(salt: number, i: number) => number} */
function mix(salt, i) {
  let x = i + Math.imul(salt, 0x9e3779b9);
  for (let round = 0; round < 3; round++) x = Math.imul(x ^ (x >>> 15), 0x2c1b3c6d);
  return (x ^ (x >>> 15)) >>> 0;
}

/** @type {(text: string) => number} */
function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/** @type {(salt: number, i: number) => number} */
const noise = (salt, i) => mix(salt, i) / 2 ** 31 - 1;

/** @type {(rows: number, columns: number, at: (row: number, column: number) => number) => {data: Float32Array, shape: number[]}} */
const matrix = (rows, columns, at) => ({
  data: Float32Array.from({ length: rows * columns }, (_, i) => at(Math.floor(i / columns), i % columns)),
  shape: [rows, columns],
});

/** Returns each layer's weight and bias. A weight is [in, out], as these libraries have it. */
const initialParameters = () =>
  sizes.slice(1).flatMap((outputs, layer) => {
    const [inputs, salt] = [sizes[layer], crc32(`layers.${layer}.weight`)];
    const weight = matrix(inputs, outputs, (input, output) => noise(salt, output * inputs + input) / Math.sqrt(inputs));
    return [weight, { data: new Float32Array(outputs), shape: [outputs] }];
  });

/**
 * Returns each batch's inputs and one-hot labels.
 * @param {number} size
 */
const makeBatches = (size) =>
  Array.from({ length: batches }, (_, batch) => [
    matrix(size, sizes[0], (row, column) => noise(batch, row * sizes[0] + column)),
    matrix(size, classes, (row, column) => Number(mix(batches + batch, row) % classes === column)),
  ]);

/**
 * @param {(step: number) => Promise<number>} step takes one, counted from 0, and reads its loss
 * @param {() => unknown} close
 * @returns {Trial}
 */
function trial(step, close) {
  let taken = 0;
  const run = async (/** @type {number} */ steps) => {
    const losses = [];
    while (losses.length < steps) losses.push(await step(taken++));
    return losses;
  };
  return { sample: (at) => run(at.length), run, close };
}

/**
 * The whole step is under jit, the update included.
 * @param {any} jax
 * @param {number} size of a batch
 * @returns {Trial}
 */
export function trainWithJaxJS(jax, size) {
  const { numpy: np, nn } = jax;
  const upload = (/** @type {any} */ { data, shape }) => np.array(data, { shape });

  /** @type {(parameters: any[], x: any, labels: any) => any} */
  function lossOf(parameters, x, labels) {
    for (let i = 0; i < parameters.length; i += 2) x = np.matmul(i ? nn.relu(x) : x, parameters[i]).add(parameters[i + 1]);
    return nn.logSoftmax(x, -1).mul(labels).sum().mul(-1 / size);
  }

  /** @type {(state: any[][], x: any, labels: any, corrections: any[]) => any[]} */
  function advance(state, x, labels, [first, second]) {
    const [loss, grads] = jax.valueAndGrad(lossOf)(state.map(([parameter]) => parameter.ref), x, labels);
    const next = state.map(([parameter, mean, meanSquare], i) => {
      mean = mean.mul(beta1).add(grads[i].ref.mul(1 - beta1));
      meanSquare = meanSquare.mul(beta2).add(np.square(grads[i]).mul(1 - beta2));
      const change = mean.ref.mul(first.ref).div(np.sqrt(meanSquare.ref.mul(second.ref)).add(epsilon));
      return [parameter.sub(change), mean, meanSquare];
    });
    jax.tree.dispose([first, second]);
    return [loss, next];
  }

  const [compiled, data] = [jax.jit(advance), makeBatches(size).map((batch) => batch.map(upload))];
  let state = initialParameters().map((p) => [upload(p), np.zeros(p.shape), np.zeros(p.shape)]);
  return trial(
    async (step) => {
      const corrections = [rate / (1 - beta1 ** (step + 1)), 1 / (1 - beta2 ** (step + 1))];
      const [loss, next] = compiled(state, ...jax.tree.ref(data[step % batches]), corrections.map((c) => np.array(c)));
      state = next;
      return (await loss.data())[0];
    },
    () => [compiled.dispose(), jax.tree.dispose([state, data])],
  );
}

/**
 * @param {any} tf
 * @param {number} size of a batch
 * @returns {Trial}
 */
export function trainWithTFJS(tf, size) {
  const upload = (/** @type {any} */ { data, shape }) => tf.tensor(data, shape);
  const parameters = tf.tidy(() => initialParameters().map((p) => tf.variable(upload(p))));
  const [optimizer, data] = [tf.train.adam(rate, beta1, beta2, epsilon), makeBatches(size).map((batch) => batch.map(upload))];

  /** @type {(batch: any[]) => any} */
  function lossOf([x, labels]) {
    for (let i = 0; i < parameters.length; i += 2) {
      x = tf.fused.matMul({ a: x, b: parameters[i], bias: parameters[i + 1], activation: i + 2 < parameters.length ? "relu" : "linear" });
    }
    return tf.losses.softmaxCrossEntropy(labels, x);
  }

  return trial(
    async (step) => {
      const loss = optimizer.minimize(() => lossOf(data[step % batches]), true, parameters);
      return (await loss.data().finally(() => loss.dispose()))[0];
    },
    () => [optimizer.dispose(), tf.dispose([parameters, data])],
  );
}
