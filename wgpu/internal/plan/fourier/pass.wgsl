// One pass of a Stockham FFT, which needs no reordering. Earlier passes have left transforms
// of DONE points, and this one joins each LENGTH of them into one. The points of such a join
// are STRIDE apart in their line, and make a column.
//
// A workgroup takes COLUMNS neighbouring columns through some stages. The first stage reads
// the source into registers and the last writes the sink, so only those between go through
// the tile in workgroup memory. A pass of one stage has no tile and no barrier.

alias Complex = vec2<T>;

//#if SOURCE == real
@group(0) @binding(0) var<storage, read> source: array<T>;
//#else
@group(0) @binding(0) var<storage, read> source: array<Complex>;
//#end
//#if SINK == real
@group(0) @binding(1) var<storage, read_write> sink: array<T>;
//#else
@group(0) @binding(1) var<storage, read_write> sink: array<Complex>;
//#end

var<workgroup> tile: array<Complex, TILE>;

// Stages step through the tile by powers of two. Mixing the high bits of an index into the
// low ones keeps such steps from falling into one bank.
fn tile_index(column: u32, point: u32) -> u32 {
  let i = column * u32(LENGTH) + point;
  return i ^ (((i >> 4u) ^ (i >> 8u)) & 15u);
}

struct Column {
  outer: u32,
  inner: u32,
  first: u32, // its first point in the source's line
  phase: u32, // the frequency that its points have in the earlier transforms
}

fn column_of(index: u32) -> Column {
  let rest = index / INNER;
  let first = rest % STRIDE;
  return Column(rest / STRIDE, index % INNER, first, first % DONE);
}

// An inverse is the same transform between two conjugations, which params.sign makes.
fn load(column: Column, point: u32) -> Complex {
  var k = column.first + point * STRIDE;
  var flip = T(params.sign);
  //#if SOURCE == half
  let is_end = k == 0u || 2u * k == params.n;
  flip = select(flip, -flip, 2u * k > params.n);
  k = min(k, params.n - k);
  //#end
  let z = source[params.source_offset + (column.outer * params.source_points + k) * INNER + column.inner];
  //#if SOURCE == real
  return Complex(z, T(0));
  //#elif SOURCE == half
  return Complex(z.x, select(z.y * flip, T(0), is_end));
  //#else
  return Complex(z.x, z.y * flip);
  //#end
}

fn store(column: Column, point: u32, value: Complex) {
  let k = (column.first - column.phase) * u32(LENGTH) + column.phase + point * DONE;
  let at = params.sink_offset + (column.outer * params.sink_points + k) * INNER + column.inner;
  let z = Complex(value.x, value.y * T(params.sign)) * SCALE;
  //#if SINK == real
  sink[at] = z.x;
  //#elif SINK == half
  if 2u * k <= params.n {
    sink[at] = Complex(z.x, select(z.y, T(0), k == 0u || 2u * k == params.n));
  }
  //#else
  sink[at] = z;
  //#end
}

fn product(a: Complex, b: Complex) -> Complex {
  return Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn times_minus_i(z: Complex) -> Complex {
  return Complex(z.y, -z.x);
}

// e^(-2πik/n) for k < n, where unit is π/2n. The angle is reduced in integers, so this is as
// accurate as a table. It costs no memory traffic, which is what bounds a pass.
fn root(k: u32, n: u32, unit: T) -> Complex {
  let quarters = u32(f32(k) * (f32(unit) * 2.5464791) + 0.5); // that is 8/π
  let angle = T(bitcast<i32>(4u * k - quarters * n)) * unit;
  let z = angle * angle;
  let near = Complex(1.0 + z * (z * cos_fit_T(z) - 0.5), -(angle + angle * z * sin_fit_T(z)));
  let turned = select(near, times_minus_i(near), (quarters & 1u) == 1u);
  return select(turned, -turned, (quarters & 2u) == 2u);
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
) {
  let first_column = params.first + group_index(group, groups) * u32(COLUMNS);
  //#for S in STAGES
  stage_S(first_column, local);
  //#end
}
