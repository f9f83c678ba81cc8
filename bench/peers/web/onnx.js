// Writes ONNX models of one node. The numbers are those of the fields in onnx.proto.

/** @typedef {import("./libraries.js").Operand} Operand */
/** @typedef {number | string | Uint8Array | Field[]} Value */
/** @typedef {[number, Value]} Field */

/** @type {(n: number) => number[]} */
const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);

/**
 * @param {Field[]} fields
 * @returns {Uint8Array}
 */
function encode(fields) {
  const parts = fields.flatMap(([number, value]) => {
    if (typeof value === "number") return [Uint8Array.of(...varint(number * 8), ...varint(value))];
    const bytes = typeof value === "string" ? new TextEncoder().encode(value) : Array.isArray(value) ? encode(value) : value;
    return [Uint8Array.of(...varint(number * 8 + 2), ...varint(bytes.length)), bytes];
  });
  const all = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((offset, part) => (all.set(part, offset), offset + part.length), 0);
  return all;
}

const float32 = 1;

/** @type {<T>(number: number, items: T[], value: (item: T, i: number) => Value) => Field[]} */
const repeated = (number, items, value) => items.map((item, i) => [number, value(item, i)]);

/** @type {(name: string, shape?: number[]) => Field[]} */
function valueInfo(name, shape) {
  /** @type {Field[]} */
  const type = [[1, float32]];
  if (shape) type.push([2, repeated(1, shape, (size) => [[1, size]])]);
  return [[1, name], [2, [[1, type]]]];
}

/** @type {(name: string, value: number | number[]) => Field[]} */
const attribute = (name, value) =>
  Array.isArray(value) ? [[1, name], ...repeated(8, value, (v) => v), [20, 7]] : [[1, name], [3, value], [20, 2]];

/** @type {(name: string, operand: Operand) => Field[]} */
const initializer = (name, { shape, data }) => [
  ...repeated(1, shape, (size) => size),
  [2, float32],
  [8, name],
  [9, new Uint8Array(data.buffer)],
];

/** The kinds of work that have a model. */
export const onnxOps = ["gemm", "gemv", "conv", "add", "mul", "exp", "tanh", "gelu", "sum", "softmax", "layernorm"];

/**
 * Returns a model for some work, and the operands that it takes as inputs x0, x1, ...
 * Filters and scales are constants in it, as in a real model. Its output is y.
 * @param {import("./libraries.js").Work} work
 * @param {Operand[]} operands
 * @returns {{model: Uint8Array, inputs: Operand[]}}
 */
export function onnxModel({ op, shape }, operands) {
  const [a, b] = operands;
  const width = a.shape[a.shape.length - 1];
  /** @type {Record<string, () => {type: string, attributes?: object, inputs?: Operand[], constants?: Operand[]}>} */
  const nodes = {
    gemm: () => (a.transposed || b.transposed ? { type: "Gemm", attributes: { transA: +a.transposed, transB: +b.transposed } } : { type: "MatMul" }),
    gemv: () => ({ type: "MatMul", inputs: a.transposed ? [b, a] : operands }),
    conv: () => ({
      type: "Conv",
      attributes: { strides: [shape[6], shape[6]], pads: Array(4).fill(shape[5] >> 1) },
      inputs: [a],
      constants: [b],
    }),
    sum: () => ({ type: "ReduceSum" }),
    layernorm: () => ({
      type: "LayerNormalization",
      constants: [{ shape: [width], data: new Float32Array(width).fill(1), transposed: false }],
    }),
  };
  const { type, attributes = {}, inputs = operands, constants = [] } = nodes[op]?.() ?? { type: op[0].toUpperCase() + op.slice(1) };
  /** @type {Field[]} */
  const node = [
    ...repeated(1, [...inputs, ...constants], (_, i) => `x${i}`),
    [2, "y"],
    [4, type],
    ...repeated(5, Object.entries(attributes), ([name, value]) => attribute(name, value)),
  ];
  /** @type {Field[]} */
  const graph = [
    [1, node],
    [2, op],
    ...repeated(5, constants, (constant, i) => initializer(`x${inputs.length + i}`, constant)),
    ...repeated(11, inputs, (input, i) => valueInfo(`x${i}`, input.shape)),
    [12, valueInfo("y")],
  ];
  return { model: encode([[1, 9], [7, graph], [8, [[2, 20]]]]), inputs };
}
