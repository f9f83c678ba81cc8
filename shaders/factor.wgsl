// Access to one factor X of a product: a batch of matrices, each a set of lines
// (the rows of A, or the columns of B) that run along the summed depth.
//
// An element's place is the place of its line plus the offset of its step, so a
// kernel finds its lines once, and its loop only adds. Lines past the last hold
// arbitrary values, whose products are never stored.

//#if PADDED
// A position, and the row and column in the image, which wrap below zero.
alias Place_X = vec3<u32>;
//#else
alias Place_X = u32;
//#end

struct Places_X {
  //#for C in x y z w
  C: Place_X,
  //#end
}

fn place_X(X_batch: u32, X_line: u32, k: u32) -> Place_X {
  // The depth of a convolution has up to three axes. Their sizes are constants
  // here, since GPUs have no instruction that divides.
  //#if DEPTH_AXES == 3
  let X_outer = k / u32(INNER) / u32(MIDDLE);
  let X_middle = k / u32(INNER) % u32(MIDDLE);
  let X_inner = k % u32(INNER);
  //#elif DEPTH_AXES == 2
  let X_middle = k / u32(INNER);
  let X_inner = k % u32(INNER);
  //#else
  let X_inner = k;
  //#end
  return Place_X(PLACE);
}

fn lines_X(batch: u32, first: u32) -> Places_X {
  return Places_X(
    //#for I in 4
    place_X(batch, first + u32(I), 0u),
    //#end
  );
}

fn step_X(k: u32) -> Place_X {
  return place_X(0u, 0u, k) - place_X(0u, 0u, 0u);
}

fn steps_X(first: u32) -> Places_X {
  return Places_X(
    //#for I in 4
    step_X(first + u32(I)),
    //#end
  );
}

//#if PADDED
fn position_X(place: Place_X) -> u32 {
  return place.x;
}

// Not &&, which is a branch: SwiftShader takes minutes to compile a few dozen
// of those in a row.
fn inside_X(place: Place_X) -> bool {
  return (place.y < params.X_height) & (place.z < params.X_width);
}
//#else
fn position_X(place: Place_X) -> u32 {
  return place;
}

fn inside_X(place: Place_X) -> bool {
  return true;
}
//#end

fn fetch_X(place: Place_X) -> T {
  //#if PADDED
  return select(T(), load_X(place.x), inside_X(place));
  //#else
  return load_X(place);
  //#end
}

fn fetch4_X(place: Place_X) -> vec4<T> {
  //#if PADDED
  return select(vec4<T>(), load4_X(place.x), inside_X(place));
  //#else
  return load4_X(place);
  //#end
}

// Returns four steps of one line. Those from the left'th on are zero.
fn run_X(start: Place_X, steps: Places_X, left: u32) -> vec4<T> {
  //#if VECTOR && DEEP
  let run = fetch4_X(start + steps.x);
  //#else
  let run = vec4(
    //#for C in x y z w
    fetch_X(start + steps.C),
    //#end
  );
  //#end
  //#if RAGGED
  return select(vec4<T>(), run, vec4(0u, 1u, 2u, 3u) < vec4(left));
  //#else
  return run;
  //#end
}

// Returns four steps of four lines: row k of the block is step k of each line.
fn block_X(lines: Places_X, steps: Places_X, left: u32) -> Block {
  //#if VECTOR && !DEEP
  return Block(
    //#for K, C in x y z w
    //#if RAGGED && K > 0
    select(vec4<T>(), fetch4_X(lines.x + steps.C), u32(K) < left),
    //#else
    fetch4_X(lines.x + steps.C),
    //#end
    //#end
  );
  //#else
  return transposed(Block(
    //#for C in x y z w
    run_X(lines.C, steps, left),
    //#end
  ));
  //#end
}

// Lays wide×deep threads over a tile, so that neighbours read neighbouring
// memory. It returns a thread's place across and along the lines.
fn share_X(thread: u32, wide: u32, deep: u32) -> vec2<u32> {
  //#if DEEP
  return vec2(thread / deep, thread % deep);
  //#else
  return vec2(thread % wide, thread / wide);
  //#end
}
