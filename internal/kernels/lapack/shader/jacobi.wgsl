// Sweeps of Jacobi rotations on square matrices of up to 32 rows, in place. The
// two-sided method makes a symmetric matrix diagonal, from its lower triangle. The
// one-sided method makes the rows of any matrix orthogonal. The rotations of the rows
// are also applied to the identity, which gives `vectors`.
//
// A sweep is a round-robin tournament of the rows. The pairs of one round share no
// row, and a workgroup rotates them all at once, with a few threads for each.

//#if TEAM == 1
const lanes = 1u;
//#else
const lanes = 8u;
//#end

struct Params {
  first: u32,
  end: u32,
  size: u32,
  sweeps: u32,
  sharing: u32,  // how many matrices in a row share an element of busy_sweeps
  tolerance: f32,  // of an element off the diagonal, relative to its two on it
  least: f32,  // such an element that is worth a rotation
}

@group(0) @binding(0) var<storage, read_write> a: array<T>;
@group(0) @binding(1) var<storage, read_write> vectors: array<T>;
@group(0) @binding(2) var<storage, read_write> busy_sweeps: array<u32>;  // that rotated; it starts at 0

// The symmetric matrix that a rotation of the rows p and q is to make diagonal.
struct Block {
  pp: T,
  qq: T,
  pq: T,
}

fn block_of(base: u32, p: u32, q: u32) -> Block {
  let n = params.size;
  //#if TWOSIDED
  return Block(a[base + p * n + p], a[base + q * n + q], a[base + q * n + p]);
  //#else
  var sums = Block(T(0), T(0), T(0));
  for (var k = 0u; k < n; k++) {
    let x = a[base + p * n + k];
    let y = a[base + q * n + k];
    sums = Block(sums.pp + x * x, sums.qq + y * y, sums.pq + x * y);
  }
  return sums;
  //#end
}

fn needs_rotation(b: Block) -> bool {
  let limit = max(T(params.least), T(params.tolerance) * sqrt(abs(b.pp)) * sqrt(abs(b.qq)));
  return (magnitude(b.pq) > magnitude(limit)) & (magnitude(b.pq) < infinity_bits);
}

// Rutishauser's form: as a correction to x and y, so that a small rotation keeps their
// lengths however its cosine would round.
struct Rotation {
  tangent: T,
  sine: T,
  half_tangent: T,  // of half the angle
}

fn rotation_for(b: Block) -> Rotation {
  let gap = (b.qq - b.pp) * T(0.5);
  let tangent = b.pq / (gap + signed_like(sqrt(gap * gap + b.pq * b.pq), gap));
  let secant = sqrt(T(1) + tangent * tangent);
  return Rotation(tangent, tangent / secant, tangent / (T(1) + secant));
}

//#for M in a vectors
// Rotates the lines that start at p and q, whose elements are stride apart.
fn rotate_M(r: Rotation, p: u32, q: u32, stride: u32, lane: u32) {
  for (var k = lane % lanes; k < params.size; k += lanes) {
    let x = M[p + k * stride];
    let y = M[q + k * stride];
    M[p + k * stride] = x - r.sine * (y + r.half_tangent * x);
    M[q + k * stride] = y + r.sine * (x - r.half_tangent * y);
  }
}
//#end

// Rotates the rows p < q if they are in play and need it, and returns whether it did.
fn rotate(base: u32, p: u32, q: u32, in_play: bool, lane: u32) -> bool {
  let n = params.size;
  var b = Block(T(0), T(0), T(0));
  if in_play {
    b = block_of(base, p, q);
  }
  let needed = needs_rotation(b);
  var r = Rotation(T(0), T(0), T(0));
  meet();
  if needed {
    r = rotation_for(b);
    rotate_a(r, base + p * n, base + q * n, 1u, lane);
    rotate_vectors(r, base + p * n, base + q * n, 1u, lane);
  }
  meet();
  //#if TWOSIDED
  if needed {
    rotate_a(r, base + p, base + q, n, lane);
  }
  meet();
  if needed & (lane % lanes == 0u) {
    a[base + p * n + p] = b.pp - r.tangent * b.pq;
    a[base + q * n + q] = b.qq + r.tangent * b.pq;
    a[base + p * n + q] = T(0);
    a[base + q * n + p] = T(0);
  }
  meet();
  //#end
  return needed;
}

fn run(team: u32, lane: u32) {
  let n = params.size;
  let base = team * n * n;
  for (var at = lane; at < n * n; at += u32(TEAM)) {
    vectors[base + at] = T(u32(at / n == at % n));
    //#if TWOSIDED
    if at / n < at % n {
      a[base + at] = a[base + (at % n) * n + at / n];
    }
    //#end
  }
  // Row `rounds` keeps its seat while the others go round. If n is odd there is no such
  // row, and its partner sits out.
  let rounds = (n - 1u) | 1u;
  let pairs = (rounds + 1u) / 2u;
  for (var sweep = 0u; sweep < params.sweeps; sweep++) {
    meet();
    // A workgroup cannot leave the loop on what it reads, since barriers follow.
    let busy = busy_sweeps[team / params.sharing] >= sweep;
    //#if TEAM == 1
    if !busy {
      break;
    }
    //#end
    var rotated = false;
    for (var turn = 0u; turn < rounds; turn++) {
      for (var first_pair = 0u; first_pair < pairs; first_pair += u32(TEAM) / lanes) {
        let pair = first_pair + lane / lanes;
        let i = (turn + pair) % rounds;
        let j = select((turn + rounds - pair) % rounds, rounds, pair == 0u);
        let did = rotate(base, min(i, j), max(i, j), busy & (pair < pairs) & (j < n), lane);
        rotated = rotated | did;
      }
    }
    if rotated {
      busy_sweeps[team / params.sharing] = sweep + 1u;
    }
  }
}
