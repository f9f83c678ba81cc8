// Folds a window of taps into each element of out, on top of what is there if
// the window is being taken in several dispatches.

fn combine(a: T, b: T) -> T {
  //#if FOLD == sum
  return a + b;
  //#else
  return max_T(a, b);
  //#end
}

fn nothing() -> T {
  //#if FOLD == sum
  return T(0);
  //#else
  return lowest_T();
  //#end
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  let plane = run.row / params.out_height;
  let out_y = run.row % params.out_height;
  for (var out_x = run.first; out_x < run.end; out_x++) {
    var total = nothing();
    for (var i = 0u; i < params.taps_y; i++) {
      // A coordinate before the start wraps around, far past the end.
      let y = params.origin_y + out_y * params.stride_y + i * params.dilation_y;
      var line = nothing();
      for (var j = 0u; j < params.taps_x; j++) {
        let x = params.origin_x + out_x * params.stride_x + j * params.dilation_x;
        if (y < params.size_y) & (x < params.size_x) {
          line = combine(line, get_in(plane, y, x));
        }
      }
      total = combine(total, line);
    }
    //#if RESUME
    total = combine(total, get_out(plane, out_y, out_x));
    //#end
    put_out(plane, out_y, out_x, total);
  }
}
