// Householder QR of the columns [start, stop) of each matrix, from row start down. It
// leaves R in their place, and gives the product of the reflections as I - V·T·Vᵀ. The
// columns have been scaled so that no square overflows. The team stands in rows of
// `across` threads, one for each column.

struct Params {
  first: u32,
  end: u32,
  rows: u32,
  cols: u32,
  start: u32,
  stop: u32,
  across: u32,
}

@group(0) @binding(0) var<storage, read_write> a: array<T>;
@group(0) @binding(1) var<storage, read_write> v: array<T>;  // [rows - start, stop - start]
@group(0) @binding(2) var<storage, read_write> t: array<T>;  // [stop - start, stop - start]

//#if TEAM > 1
var<workgroup> partial: array<T, TEAM>;
//#end

// The dot product of the columns j and c below row j. Threads whose lanes are equal modulo
// across have the same c, and share the rows.
fn dot_below(base: u32, j: u32, c: u32, lane: u32, across: u32) -> T {
  var sum = T(0);
  for (var i = j + 1u + lane / across; i < params.rows; i += u32(TEAM) / across) {
    sum += a[base + i * params.cols + j] * a[base + i * params.cols + c];
  }
  //#if TEAM > 1
  partial[lane] = sum;
  workgroupBarrier();
  for (var gap = u32(TEAM) / 2u; gap >= across; gap /= 2u) {
    if lane < gap {
      partial[lane] += partial[lane + gap];
    }
    workgroupBarrier();
  }
  sum = partial[lane % across];
  workgroupBarrier();  // before the next sum's are stored
  //#end
  meet();
  return sum;
}

// Turns column j into R's diagonal element and the vector of a reflection, without its
// leading 1. Returns the reflection's factor. The signs are LAPACK's.
fn make_reflector(base: u32, j: u32, lane: u32) -> T {
  let alpha = a[base + j * params.cols + j];
  let squares = dot_below(base, j, j, lane, 1u);
  let vanishes = magnitude(squares) < tiny_bits;
  let beta = select(-signed_like(sqrt(alpha * alpha + squares), alpha), alpha, vanishes);
  for (var i = j + 1u + lane; i < params.rows; i += u32(TEAM)) {
    a[base + i * params.cols + j] = select(a[base + i * params.cols + j] / (alpha - beta), T(0), vanishes);
  }
  if lane == 0u {
    a[base + j * params.cols + j] = beta;
  }
  meet();
  return select((beta - alpha) / beta, T(0), vanishes);
}

// Reflects the columns after j. For those before it, it stores the dot product of the two
// vectors in t, from gram on.
fn reflect_panel(base: u32, j: u32, tau: T, gram: u32, lane: u32) {
  for (var left = params.start; left < params.stop; left += params.across) {
    let wanted = left + lane % params.across;
    let c = min(wanted, params.stop - 1u);
    let top = a[base + j * params.cols + c];
    let product = top + dot_below(base, j, c, lane, params.across);
    if (c == wanted) & (c > j) {
      for (var i = j + 1u + lane / params.across; i < params.rows; i += u32(TEAM) / params.across) {
        a[base + i * params.cols + c] -= tau * product * a[base + i * params.cols + j];
      }
      if lane < params.across {
        a[base + j * params.cols + c] = top - tau * product;
      }
    } else if (c < j) & (lane < params.across) {
      t[gram + c - params.start] = product;
    }
  }
  meet();
}

fn run(team: u32, lane: u32) {
  let base = team * params.rows * params.cols;
  let width = params.stop - params.start;
  let height = params.rows - params.start;
  let triangle = team * width * width;
  for (var j = 0u; j < width; j++) {
    let tau = make_reflector(base, params.start + j, lane);
    reflect_panel(base, params.start + j, tau, triangle + j * width, lane);
    for (var i = lane; i <= j; i += u32(TEAM)) {
      var sum = T(0);
      for (var k = i; k < j; k++) {
        sum -= t[triangle + i * width + k] * t[triangle + j * width + k];
      }
      t[triangle + i * width + j] = select(tau * sum, tau, i == j);
    }
  }
  meet();
  for (var at = lane; at < height * width; at += u32(TEAM)) {
    let i = at / width;
    let j = at % width;
    let place = base + (params.start + i) * params.cols + params.start + j;
    var element = T(u32(i == j));
    if i > j {
      element = a[place];
      a[place] = T(0);
      if i < width {
        t[triangle + at] = T(0);
      }
    }
    v[team * height * width + at] = element;
  }
}
