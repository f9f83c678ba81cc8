// Attention for one query, as in decoding, where the work is reading the cache.
// A workgroup is TEAMS teams of eight threads. In each turn a team takes four keys,
// and its threads read their rows side by side: each multiplies an eighth of the
// depth, and sums WIDE quads of the values' columns. Each team keeps its own
// online softmax, and the teams are joined at the end.
//
// With WHOLE_KEYS a team takes 32 keys, and each thread multiplies four of them
// alone. That takes fewer loads, but neighbours read memory that is far apart.

// Two SIDES are used in turn, so that one barrier serves each exchange.
var<workgroup> exchange: array<array<array<vec4<f32>, 8>, TEAMS>, SIDES>;

// Returns a side that is safe to write, after one has been read.
fn next_side(side: u32) -> u32 {
  //#if SIDES == 2
  return 1u - side;
  //#else
  workgroupBarrier();
  return 0u;
  //#end
}

// Returns a lane's part of the query's products with four keys. The loads of a
// turn are all in flight together; those past the depth repeat the first.
fn products_of(job: Job, key: u32, lane: u32) -> vec4<f32> {
  let query = place_q(job.batch, job.query, 0u);
  let keys = lines_k(job.batch, key);
  var products = vec4(0.0);
  for (var d = lane * 4u; d < params.depth; d += u32(STRIDE) * u32(UNROLL)) {
    //#for U in UNROLL
    let within_U = d + u32(STRIDE) * u32(U) < params.depth;
    let d_U = select(d, d + u32(STRIDE) * u32(U), within_U);
    let q_U = run_q(query, steps_q(d_U), params.depth - d_U);
    let k_U = block_k(keys, steps_k(d_U), params.depth - d_U);
    //#end
    //#for U in UNROLL
    products = select(products, add_combination(products, q_U, k_U), within_U);
    //#end
  }
  return products;
}

// A thread's columns of the values of four keys.
struct Values {
  quads: array<Block, WIDE>,
}

fn values_of(job: Job, col: u32, key: u32) -> Values {
  var values: Values;
  //#for J in WIDE
  values.quads[J] = block_v(lines_v(job.batch, col + 32u * u32(J)), steps_v(key), 4u);
  //#end
  return values;
}

// Zeroes the values of hidden keys, since a weight of 0 would not stop a NaN.
fn shown(values: Block, hidden: vec4<bool>) -> Block {
  return Block(
    //#for C in x y z w
    select(values.C, vec4(0.0), hidden.C),
    //#end
  );
}

// A thread's columns of the output, over the keys so far.
struct Running {
  sums: array<vec4<f32>, WIDE>,
  peak: f32,
  total: f32,
}

fn absorb(running: ptr<function, Running>, job: Job, products: vec4<f32>, values: Values, key: u32, end: u32) {
  let scores = scores_of(products, job.batch, job.query, key, end);
  let higher = max((*running).peak, largest(scores));
  let fade = weight_of((*running).peak, higher);
  let weights = weights_of(scores, vec4(higher));
  (*running).peak = higher;
  (*running).total = (*running).total * fade + dot(weights, vec4(1.0));
  //#for J in WIDE
  (*running).sums[J] = add_combination((*running).sums[J] * fade, weights, shown(values.quads[J], are_hidden(scores)));
  //#end
}

fn sum_of_teams(side: u32, lane: u32) -> vec4<f32> {
  var sum = exchange[side][0][lane];
  //#for I in TEAMS - 1
  //#let TEAM = I + 1
  sum += exchange[side][TEAM][lane];
  //#end
  return sum;
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
) {
  var job = job_of(group_index(group, groups));
  if (job.entry >= params.entries) {
    return;
  }
  //#if LIMIT && SLICED
  // The slices share the keys that the query sees, not the whole of a cache.
  job.end = params.keys;
  let seen = limit_of(job, job.query);
  let span = (seen / (params.entries / params.batches * u32(TURN)) + 1u) * u32(TURN);
  job.first = job.entry / params.batches * span;
  let end = min(job.first + span, seen);
  //#else
  let end = limit_of(job, job.query);
  //#end
  let team = thread / 8u;
  let lane = thread % 8u;
  let col = job.col + lane * 4u;

  var running: Running;
  running.peak = lowest_peak();
  var side = 0u;
  for (var first = job.first; first < end; first += u32(TURN)) {
    //#if WHOLE_KEYS
    if (first + thread * 4u < end) {
      exchange[side][team][lane] = products_of(job, first + thread * 4u, 0u);
    }
    workgroupBarrier();
    for (var key = first + team * 32u; key < min(first + team * 32u + 32u, end); key += 4u) {
      absorb(&running, job, exchange[side][team][(key - first) / 4u % 8u], values_of(job, col, key), key, end);
    }
    //#else
    let key = first + team * 4u;
    let values = values_of(job, col, key);
    exchange[side][team][lane] = products_of(job, key, lane);
    workgroupBarrier();
    var products = vec4(0.0);
    //#for LANE in 8
    products += exchange[side][team][LANE];
    //#end
    absorb(&running, job, products, values, key, end);
    //#end
    side = next_side(side);
  }

  exchange[side][team][lane] = vec4(running.peak, running.total, 0.0, 0.0);
  workgroupBarrier();
  var highest = running.peak;
  //#for TEAM in TEAMS
  let stats_TEAM = exchange[side][TEAM][0].xy;
  highest = max(highest, stats_TEAM.x);
  //#end
  var total = 0.0;
  //#for TEAM in TEAMS
  total += stats_TEAM.y * weight_of(stats_TEAM.x, highest);
  //#end
  let scale = weight_of(running.peak, highest);
  var mine = vec4(0.0);
  //#for J in WIDE
  side = next_side(side);
  exchange[side][team][lane] = running.sums[J] * scale;
  workgroupBarrier();
  if (team == u32(J)) {
    mine = sum_of_teams(side, lane);
  }
  //#end
  if (team < u32(WIDE)) {
    emit(job, job.query, col + 32u * team, Attended(mine, highest, total));
  }
}
