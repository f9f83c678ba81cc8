// Workgroups are numbered in one line, which the host folds into three axes to
// stay under the limit on each. The fold may add a few past the end.

// A browser takes a struct of built-ins as non-uniform if any member is, so a
// kernel with barriers asks for them one by one and calls group_index.
struct Thread {
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
  @builtin(local_invocation_index) local: u32,
}

fn group_index(group: vec3<u32>, groups: vec3<u32>) -> u32 {
  return (group.z * groups.y + group.y) * groups.x + group.x;
}

fn thread_index(thread: Thread, group_size: u32) -> u32 {
  return group_index(thread.group, thread.groups) * group_size + thread.local;
}

// The columns of one row that a thread of an element-wise kernel visits.
struct Run {
  row: u32,
  first: u32,
  end: u32,
}

fn run_of(thread: u32) -> Run {
  return run_at(thread / params.runs, thread % params.runs);
}

// Deals out threads in tiles of 32 rows by 8 runs. A workgroup then uses all of
// each cache line that it touches, whether an operand lies along rows or down
// columns.
fn tiled_run_of(thread: u32) -> Run {
  let tile = thread / 256u;
  let tiles_across = (params.runs + 7u) / 8u;
  return run_at(tile / tiles_across * 32u + thread / 8u % 32u, tile % tiles_across * 8u + thread % 8u);
}

fn run_at(row: u32, run: u32) -> Run {
  let first = run * params.run;
  return Run(row, first, select(0u, min(first + params.run, params.cols), row < params.rows));
}
