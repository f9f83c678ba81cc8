// Attention for one query, as in decoding, where the work is reading the cache.
// A workgroup of 64 threads takes at most 256 keys. First each thread scores
// four of them. Then each takes four columns of the values, over a share of the
// keys, and the shares are joined.

var<workgroup> scores: array<vec4<f32>, 64>;
var<workgroup> shares: array<Attended, 64>;

fn scores_of(job: Job, key: u32, limit: u32) -> vec4<f32> {
  let query = place_q(job.batch, job.query, 0u);
  let keys = lines_k(job.batch, key);
  var products = vec4(0.0);
  for (var d = 0u; d < params.depth; d += 4u) {
    let left = params.depth - d;
    products = add_combination(products, run_q(query, steps_q(d), left), block_k(keys, steps_k(d), left));
  }
  return vec4(
    //#for I, C in x y z w
    score_of(products.C, job.batch, job.query, key + u32(I), limit),
    //#end
  );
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
  let limit = limit_of(job, job.query);
  if (job.first + thread * 4u < limit) {
    scores[thread] = scores_of(job, job.first + thread * 4u, limit);
  }
  workgroupBarrier();

  //#let QUADS = COLUMNS / 4
  //#let SHARES = 64 / QUADS
  let col = job.col + thread % u32(QUADS) * 4u;
  let cols = lines_v(job.batch, col);
  var part = attended_none();
  for (var quad = thread / u32(QUADS); job.first + quad * 4u < limit; quad += u32(SHARES)) {
    let key = job.first + quad * 4u;
    let four = scores[quad];
    let peak = max(max(max(four.x, four.y), max(four.z, four.w)), part.peak);
    let fade = weight_of(part.peak, peak);
    let weights = weights_of(four, vec4(peak));
    let sums = add_combination(part.sums * fade, weights, block_v(cols, steps_v(key), limit - key));
    part = Attended(sums, peak, part.total * fade + dot(weights, vec4(1.0)));
  }
  shares[thread] = part;
  workgroupBarrier();

  if (thread < u32(QUADS)) {
    for (var other = thread + u32(QUADS); other < 64u; other += u32(QUADS)) {
      part = attended_join(part, shares[other]);
    }
    emit(job, job.query, col, part);
  }
}
