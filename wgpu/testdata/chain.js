// BenchmarkChain's rival: the same dispatches in plain JavaScript, with every
// buffer and bind group made beforehand.

/**
 * @param {{source: string, params: Uint8Array<ArrayBuffer>, immediate: boolean, groups: number, length: number, width: number, batch: number}} link
 * @returns {Promise<() => Promise<number>>} A function that runs the chain and reads its result.
 */
async function prepare({ source, params, immediate, groups, length, width, batch }) {
  const [mapRead, copySource, copyDestination, uniform, storage] = [1, 4, 8, 0x40, 0x80];
  const adapter = await navigator.gpu.requestAdapter();
  if (!adapter) throw new Error("no adapter");
  const device = await adapter.requestDevice();
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code: source }) } });
  /** @param {number} index @param {GPUBuffer[]} buffers */
  const bind = (index, ...buffers) =>
    device.createBindGroup({
      layout: pipeline.getBindGroupLayout(index),
      entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
    });

  const size = 4 * width;
  const sums = Array.from({ length: length + 1 }, () => device.createBuffer({ size, usage: storage | copySource | copyDestination }));
  const links = sums.slice(1).map((sum, i) => bind(0, sum, sums[i], sums[0]));
  const staging = device.createBuffer({ size, usage: mapRead | copyDestination });
  const shared = device.createBuffer({ size: params.length, usage: uniform | copyDestination });
  const uniforms = immediate ? null : bind(1, shared);
  device.queue.writeBuffer(shared, 0, params);
  device.queue.writeBuffer(sums[0], 0, new Float32Array(width).fill(1));

  return async () => {
    for (let start = 0; start < length; start += batch) {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(pipeline);
      for (let i = start; i < start + batch; i++) {
        pass.setBindGroup(0, links[i]);
        if (uniforms) pass.setBindGroup(1, uniforms);
        else /** @type {any} */ (pass).setImmediates(0, params);
        pass.dispatchWorkgroups(groups);
      }
      pass.end();
      if (start + batch === length) encoder.copyBufferToBuffer(sums[length], 0, staging, 0, size);
      device.queue.submit([encoder.finish()]);
    }
    await staging.mapAsync(mapRead);
    const [result] = new Float32Array(staging.getMappedRange());
    staging.unmap();
    return result;
  };
}

export default prepare;
