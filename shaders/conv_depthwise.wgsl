// Convolution with few channels in a group, where a matrix tile would be mostly
// empty. Each thread sums four adjacent outputs of a row. Their windows overlap,
// so it loads each of the COLUMNS that they touch once.

fn pixel(start: u32, x: u32) -> T {
  return select(T(), load_x(start + x * params.x_step), x < params.width);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let index = thread_index(thread, u32(THREADS));
  let quads = (params.cols + 3u) / 4u;
  if (index >= params.batches * params.rows * quads) {
    return;
  }
  //#if CHANNELS_LAST
  let plane = index % params.batches;
  let quad = index / params.batches;
  //#else
  let plane = index / (params.rows * quads);
  let quad = index % (params.rows * quads);
  //#end
  let row = quad / quads;
  let col = quad % quads * 4u;
  let left = col * u32(STRIDE) + params.left;

  var sums = vec4<T>();
  for (var channel = 0u; channel < params.channels; channel++) {
    for (var tap = 0u; tap < params.taps; tap++) {
      let y = row * params.y_stride + tap * params.y_dilation + params.top;
      let start = at_x(plane, channel, y, 0u);
      //#for C in COLUMNS
      let x_C = pixel(start, select(params.width, left + u32(C), y < params.height));
      //#end
      //#for J in TAPS
      sums += get_w(plane, channel, tap, u32(J)) * vec4(
        //#for I in 4
        //#let TAP = J * DILATION
        //#let C = I * STRIDE + TAP
        x_C,
        //#end
      );
      //#end
    }
  }
  emit4_d(plane, row, col, sums);
}
