// The Cholesky factor of the block [start, stop) on the diagonal of each matrix, in
// place, from its lower triangle. A pivot that is not positive becomes a zero. Each
// thread of a team has its own rows.

struct Params {
  first: u32,
  end: u32,
  size: u32,
  start: u32,
  stop: u32,
}

@group(0) @binding(0) var<storage, read_write> a: array<T>;

// What the columns before j leave of the element in column j of a row.
fn remainder(row: u32, pivot_row: u32, j: u32) -> T {
  var x = a[row + j];
  for (var k = params.start; k < j; k++) {
    x -= a[row + k] * a[pivot_row + k];
  }
  return x;
}

fn run(team: u32, lane: u32) {
  let base = team * params.size * params.size;
  for (var j = params.start; j < params.stop; j++) {
    let pivot_row = base + j * params.size;
    if lane == 0u {
      let pivot = remainder(pivot_row, pivot_row, j);
      a[pivot_row + j] = select(T(0), sqrt(abs(pivot)), is_positive(pivot));
    }
    meet();
    for (var i = j + 1u + lane; i < params.stop; i += u32(TEAM)) {
      let row = base + i * params.size;
      a[row + j] = remainder(row, pivot_row, j) / a[pivot_row + j];
      a[pivot_row + i] = T(0);
    }
    meet();
  }
}
