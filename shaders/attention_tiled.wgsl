// Flash attention, for many queries, with no matrix of scores in memory. A
// workgroup takes 4×ACROSS queries through the keys, 32×HIGH at a time. It
// multiplies K by Qᵀ, turns the scores into weights, and adds Vᵀ times those to
// SLABS slabs of 32×HIGH output columns.
//
// Both products run in staged_product.wgsl, 32 steps a stage, and the loads of each
// stage are in flight during the one before. A thread has one quad of queries, which
// the vectors of all its blocks run over. Eight threads share those queries.

var<workgroup> exchange: array<array<vec4<f32>, ACROSS>, 8>;

//#for FOLD in max add
// Folds the values of the eight threads that have the same queries.
fn FOLD_across(value: vec4<f32>, seat: vec2<u32>) -> vec4<f32> {
  exchange[seat.x][seat.y] = value;
  workgroupBarrier();
  var folded = exchange[0][seat.y];
  //#for OTHER in 1 2 3 4 5 6 7
  //#if FOLD == max
  folded = max(folded, exchange[OTHER][seat.y]);
  //#else
  folded += exchange[OTHER][seat.y];
  //#end
  //#end
  return folded;
}
//#end

var<workgroup> limits: array<u32, ACROSS>;
// Every workgroup variable is whole vectors long. Some compilers pack them, and
// would then read the tiles in halves.
var<workgroup> last_limit: vec4<u32>;

// Returns where the keys that any of the workgroup's queries sees end.
fn end_of(mine: vec4<u32>, seat: vec2<u32>) -> u32 {
  if (seat.x == 0u) {
    limits[seat.y] = max(max(mine.x, mine.y), max(mine.z, mine.w));
  }
  workgroupBarrier();
  if (seat.x + seat.y == 0u) {
    var last = 0u;
    //#for I in ACROSS
    last = max(last, limits[I]);
    //#end
    last_limit = vec4(last);
  }
  return workgroupUniformLoad(&last_limit).x;
}

// Returns the scores of four keys, from their products with a thread's queries.
fn block_of_scores(products: Block, job: Job, query: u32, key: u32, limit: vec4<u32>) -> Block {
  let by_query = transposed(products);
  return transposed(Block(
    //#for I, C in x y z w
    scores_of(by_query.C, job.batch, query + u32(I), key, limit.C),
    //#end
  ));
}

// A condition for fetch_stage's branch, which a compiler cannot know to hold.
fn always() -> bool {
  return params.span != 0u;
}

fn scaled(m: Block, by: vec4<f32>) -> Block {
  return Block(m.x * by, m.y * by, m.z * by, m.w * by);
}

//#if HIDES
// A weight of 0 would not stop a NaN, so the main loop takes values that are not
// finite as zeros. If there were any, a second loop gives them to the queries that
// see their keys.
var<workgroup> any_replaced: array<atomic<u32>, 4>;

fn add_replaced(sums: Block, job: Job, col: u32, key: u32, seen: vec4<bool>) -> Block {
  let cols = lines_v(job.batch, col);
  let along = step_v(key);
  let values = vec4(fetch_v(cols.x + along), fetch_v(cols.y + along), fetch_v(cols.z + along), fetch_v(cols.w + along));
  let replaced = !are_finite(values);
  return Block(
    //#for C in x y z w
    select(sums.C, sums.C + values.C, seen & vec4(replaced.C)),
    //#end
  );
}
//#end

fn emit_queries(job: Job, query: u32, col: u32, sums: Block, peaks: vec4<f32>, totals: vec4<f32>) {
  var rest = transposed(sums);
  var stats = transposed(Block(peaks, totals, peaks, totals));
  for (var i = 0u; i < 4u; i++) {
    emit(job, query + i, col, Attended(rest.x, stats.x.x, stats.x.y));
    rest = rotated(rest);
    stats = rotated(stats);
  }
}

@compute @workgroup_size(THREADS)
fn main(
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) thread: u32,
) {
  let job = job_of(group_index(group, groups));
  if (job.entry >= params.entries) {
    return;
  }
  //#let KEYS = HIGH * 32
  let seat = seat_of(thread);
  let query = job.query + seat.y * 4u;
  let limit = vec4(limit_of(job, query), limit_of(job, query + 1u), limit_of(job, query + 2u), limit_of(job, query + 3u));
  //#if LIMIT
  let end = end_of(limit, seat);
  //#else
  let end = job.end;
  //#end

  let of_q = share_of_q(thread, job.batch, job.query);
  copy_stage_q(of_q, 0u, params.depth);
  copy_stage_k(share_of_k(thread, job.batch, job.first), 0u, params.depth);
  //#for S in SLABS
  let of_v_S = share_of_v(thread, job.batch, job.col + u32(KEYS) * u32(S));
  var sums_S: Sums;
  //#end
  var peaks = vec4(lowest_peak());
  var totals = vec4(0.0);
  var replaced = false;

  for (var key = job.first; key < end; key += u32(KEYS)) {
    var products = Sums();
    let of_k = share_of_k(thread, job.batch, key);
    for (var d = 32u; d < params.depth; d += 32u) {
      var next_k = Fetched_k();
      var next_q = Fetched_q();
      if (always()) {
        fetch_stage_k(&next_k, of_k, d);
        fetch_stage_q(&next_q, of_q, d);
      }
      workgroupBarrier();
      multiply_tiles(&products, seat, 0u);
      workgroupBarrier();
      store_stage_k(&next_k, of_k, d, params.depth, 0u);
      store_stage_q(&next_q, of_q, d, params.depth, 0u);
    }
    var next_v = Fetched_v();
    if (always()) {
      fetch_stage_v(&next_v, of_v_0, key);
    }
    workgroupBarrier();
    multiply_tiles(&products, seat, 0u);

    var highest = peaks;
    //#for I in HIGH
    let scores_I = block_of_scores(products[I], job, query, key + 32u * u32(I) + seat.x * 4u, limit);
    highest = max(highest, max(max(scores_I.x, scores_I.y), max(scores_I.z, scores_I.w)));
    //#end
    highest = max_across(highest, seat);
    let fade = weights_of(peaks, highest);
    peaks = highest;
    totals *= fade;
    //#for S in SLABS
    //#for I in HIGH
    sums_S[I] = scaled(sums_S[I], fade);
    //#end
    //#end

    //#for I in HIGH
    //#for K, C in x y z w
    let weights_I_C = weights_of(scores_I.C, peaks);
    totals += weights_I_C;
    tile_right[0][seat.x].steps[K][seat.y] = weights_I_C;
    //#end
    //#for S in SLABS
    let key_I_S = key + 32u * u32(I);
    replaced |= store_stage_v(&next_v, of_v_S, key_I_S, end, 0u);
    //#let NEXT = S + 1
    //#let LATER = I + 1
    //#if NEXT < SLABS || LATER < HIGH
    next_v = Fetched_v();
    if (always()) {
      //#if NEXT < SLABS
      fetch_stage_v(&next_v, of_v_NEXT, key_I_S);
      //#else
      fetch_stage_v(&next_v, of_v_0, key_I_S + 32u);
      //#end
    }
    //#else
    var next_k = Fetched_k();
    var next_q = Fetched_q();
    if (key + u32(KEYS) < end) {
      fetch_stage_k(&next_k, share_of_k(thread, job.batch, key + u32(KEYS)), 0u);
      fetch_stage_q(&next_q, of_q, 0u);
    }
    //#end
    workgroupBarrier();
    multiply_tiles(&sums_S, seat, 0u);
    workgroupBarrier();
    //#end
    //#end
    store_stage_k(&next_k, of_k, 0u, params.depth, 0u);
    store_stage_q(&next_q, of_q, 0u, params.depth, 0u);
  }

  //#if HIDES
  if (replaced) {
    atomicStore(&any_replaced[0], 1u);
  }
  //#end
  totals = add_across(totals, seat);
  let col = job.col + seat.x * 4u;
  //#if HIDES
  let again = select(0u, end, atomicLoad(&any_replaced[0]) != 0u);
  for (var key = job.first; key < again; key++) {
    let seen = vec4(
      //#for I, C in x y z w
      sees(job.batch, query + u32(I), key, limit.C),
      //#end
    );
    //#for S in SLABS
    //#for I in HIGH
    //#let AT = S * HIGH + I * 32
    sums_S[I] = add_replaced(sums_S[I], job, col + u32(AT), key, seen);
    //#end
    //#end
  }
  //#end
  //#for S in SLABS
  //#for I in HIGH
  //#let AT = S * HIGH + I * 32
  emit_queries(job, query, col + u32(AT), sums_S[I], peaks, totals);
  //#end
  //#end
}
