// Folds a window of taps into each element of out, on top of what is there if
// the window is being taken in several dispatches.

fn combine(a: T, b: T) -> T {
  //#if FOLD == sum
  return a + b;
  //#else
  return max_T(a, b);
  //#end
}

fn neutral() -> T {
  //#if FOLD == sum
  return T(0);
  //#else
  return lowest_T();
  //#end
}

// A window's taps along one axis: where the first lies in the part of the input
// that is bound, and how many there are. All of them lie in that part.
struct Taps {
  start: u32,
  count: u32,
}

//#for A in y x
fn taps_along_A(window: u32) -> Taps {
  let dilation = params.dilation_A;
  let origin = params.origin_A + window * params.stride_A; // wraps around in the padding
  var first = params.first_tap_A;
  if window < params.padded_A { // skip the taps before the image: ceil(-origin / dilation)
    first += (dilation - 1u - origin) / dilation;
  }
  let start = origin + first * dilation - params.from_A;
  if (first >= params.window_A) | (start >= params.size_A) {
    return Taps(0u, 0u);
  }
  let inside = (params.size_A - start - 1u) / dilation + 1u;
  return Taps(start, min(inside, min(params.window_A - first, params.taps_A)));
}
//#end

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
  let run = run_of(thread_index(thread, u32(THREADS)));
  let plane = run.row / params.out_height;
  let out_y = run.row % params.out_height;
  let down = taps_along_y(out_y);
  for (var out_x = run.first; out_x < run.end; out_x++) {
    let across = taps_along_x(out_x);
    var total = neutral();
    for (var i = 0u; i < down.count; i++) {
      let y = down.start + i * params.dilation_y;
      var line = neutral();
      for (var j = 0u; j < across.count; j++) {
        line = combine(line, get_in(plane, y, across.start + j * params.dilation_x));
      }
      total = combine(total, line);
    }
    //#if RESUME
    total = combine(total, get_out(plane, out_y, out_x));
    //#end
    put_out(plane, out_y, out_x, total);
  }
}
