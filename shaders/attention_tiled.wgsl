// Attention for many queries, with no matrix of scores in memory. A workgroup of
// 8×8 threads takes 32 queries through the keys, 32 at a time: it multiplies K
// by Qᵀ, turns the scores into weights, and adds Vᵀ times those to SLABS slabs
// of 32 output columns. Each thread has one block of every 32×32 tile, and in
// both products the vectors of a block run over its four queries.

struct Staged {
  left: array<vec4<f32>, 264>,
  right: array<vec4<f32>, 264>,
}

var<workgroup> staged: Staged;
var<workgroup> exchange: array<vec4<f32>, 64>;
var<workgroup> limits: array<u32, 8>;
var<workgroup> last_limit: u32;

// The skew spreads blocks that lie along a line over the banks.
fn slot_of(quad: u32, depth: u32) -> u32 {
  return depth * 33u + quad;
}

//#for SIDE in left right
fn stage_SIDE(at: vec2<u32>, rows: Block) {
  //#for K in 4
  staged.SIDE[slot_of(at.x, at.y) + 8u * u32(K)] = rows[K];
  //#end
}
//#end

// Adds the thread's block of the product of the staged tiles to start.
fn multiply(start: Block, x: u32, y: u32) -> Block {
  var sums = start;
  workgroupBarrier();
  for (var depth = 0u; depth < 8u; depth++) {
    //#for K in 4
    sums = add_outer(sums, staged.left[slot_of(y, depth) + 8u * u32(K)], staged.right[slot_of(x, depth) + 8u * u32(K)]);
    //#end
  }
  workgroupBarrier();
  return sums;
}

// Returns the thread's products of four keys, from key + 4y, with its queries.
fn products_of(job: Job, key: u32, thread: u32) -> Block {
  let of_k = share_k(thread, 8u, 8u);
  let of_q = share_q(thread, 8u, 8u);
  let keys = lines_k(job.batch, key + of_k.x * 4u);
  let queries = lines_q(job.batch, job.query + of_q.x * 4u);
  var products = Block();
  for (var d = 0u; d < params.depth; d += 32u) {
    stage_left(of_k, block_within_k(keys, d + of_k.y * 4u, params.depth));
    stage_right(of_q, block_within_q(queries, d + of_q.y * 4u, params.depth));
    products = multiply(products, thread % 8u, thread / 8u);
  }
  return products;
}

// Returns where the keys that any of the workgroup's queries sees end.
fn end_of(mine: vec4<u32>, thread: u32) -> u32 {
  if (thread < 8u) {
    limits[thread] = max(max(mine.x, mine.y), max(mine.z, mine.w));
  }
  workgroupBarrier();
  if (thread == 0u) {
    var last = 0u;
    for (var i = 0u; i < 8u; i++) {
      last = max(last, limits[i]);
    }
    last_limit = last;
  }
  return workgroupUniformLoad(&last_limit);
}

//#for FOLD in max add
// Folds the values of the eight threads that have the same queries.
fn FOLD_across(value: vec4<f32>, thread: u32) -> vec4<f32> {
  exchange[thread] = value;
  workgroupBarrier();
  var folded = exchange[thread % 8u];
  for (var other = thread % 8u + 8u; other < 64u; other += 8u) {
    //#if FOLD == max
    folded = max(folded, exchange[other]);
    //#else
    folded += exchange[other];
    //#end
  }
  return folded;
}
//#end

fn emit_queries(job: Job, query: u32, col: u32, sums: Block, peaks: vec4<f32>, totals: vec4<f32>) {
  var rest = sums;
  for (var i = 0u; i < 4u; i++) {
    emit(job, query + i, col, Attended(rest[0], peaks[i], totals[i]));
    rest = rotated(rest);
  }
}

@compute @workgroup_size(64)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
) {
  let job = job_of(group_index(group, groups));
  if (job.entry >= params.entries) {
    return;
  }
  let x = thread % 8u;
  let y = thread / 8u;
  let query = job.query + x * 4u;
  let limit = vec4(limit_of(job, query), limit_of(job, query + 1u), limit_of(job, query + 2u), limit_of(job, query + 3u));
  let end = end_of(limit, thread);
  let of_v = share_v(thread, 8u, 8u);

  var peaks = vec4(lowest_score());
  var totals = vec4(0.0);
  var sums: array<Block, SLABS>;
  for (var key = job.first; key < end; key += 32u) {
    let products = products_of(job, key, thread);
    //#for K in 4
    let scores_K = vec4(
      //#for I, C in x y z w
      score_of(products[K].C, job.batch, query + u32(I), key + y * 4u + u32(K), limit.C),
      //#end
    );
    //#end
    let higher = max(peaks, max_across(max(max(scores_0, scores_1), max(scores_2, scores_3)), thread));
    let fade = weights_of(peaks, higher);
    let weights = Block(
      //#for K in 4
      weights_of(scores_K, higher),
      //#end
    );
    peaks = higher;
    totals = totals * fade + weights[0] + weights[1] + weights[2] + weights[3];
    stage_right(vec2(x, y), weights);
    //#for S in SLABS
    stage_left(of_v, block_within_v(lines_v(job.batch, job.col + 32u * u32(S) + of_v.x * 4u), key + of_v.y * 4u, end));
    sums[S] = multiply(Block(sums[S][0] * fade, sums[S][1] * fade, sums[S][2] * fade, sums[S][3] * fade), x, y);
    //#end
  }

  totals = add_across(totals, thread);
  //#for S in SLABS
  emit_queries(job, query, job.col + 32u * u32(S) + y * 4u, transposed(sums[S]), peaks, totals);
  //#end
}
