// TF.js's Fourier transforms, which go along the last axis only.

/** @typedef {import("./libraries.js").Operand} Operand */
/** @typedef {import("./libraries.js").Trial} Trial */

// TF.js sums the definition, in one dispatch on WebGPU, and on the CPU unless the length is a
// power of two. More terms than this would run for minutes, with no way to stop them.
const maxTerms = 2 ** 32;

/**
 * Transforms along all axes but the first.
 * @param {any} tf
 * @param {"fft" | "rfft"} op
 * @param {number[]} shape
 * @param {Operand} operand
 * @param {() => Promise<unknown>} finish waits for the device
 * @returns {Trial | undefined}
 */
export function fourierWithTFJS(tf, op, shape, operand, finish) {
  const isSummed = (/** @type {number} */ n) => tf.getBackend() === "webgpu" || (n & (n - 1)) !== 0;
  const points = shape.reduce((a, b) => a * b);
  if (shape.slice(1).some((n) => isSummed(n) && n * points > maxTerms)) return undefined;

  // All its tensors are matrices of rows, since its WebGPU backend cannot reshape a complex one.
  const rows = (/** @type {Float32Array} */ data) => tf.tensor(data, [points / shape[shape.length - 1], shape[shape.length - 1]]);
  const part = (/** @type {number} */ index) => rows(operand.data.filter((_, i) => i % 2 === index));
  const signal = tf.tidy(() => (op === "rfft" ? rows(operand.data) : tf.complex(part(0), part(1))));
  const turn = (/** @type {any} */ z) => {
    const [height, width] = [z.shape[0] / shape[0], z.shape[1]];
    const turned = (/** @type {any} */ x) => tf.reshape(tf.transpose(tf.reshape(x, [-1, height, width]), [0, 2, 1]), [-1, height]);
    return tf.complex(turned(tf.real(z)), turned(tf.imag(z)));
  };
  const step = () =>
    tf.tidy(() => {
      const spectra = tf.spectral[op](signal);
      return shape.length === 2 ? spectra : turn(tf.spectral.fft(turn(spectra)));
    });
  return {
    async sample(at) {
      const result = step();
      const values = await result.data().finally(() => result.dispose());
      return at.map((i) => values[i]);
    },
    run(runs) {
      for (let i = 0; i < runs; i++) step().dispose();
      return finish();
    },
    close: () => signal.dispose(),
  };
}
