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
  let row = thread / params.runs;
  let first = (thread - row * params.runs) * params.run;
  return Run(row, first, select(0u, min(first + params.run, params.cols), row < params.rows));
}

// Where a thread stands when teams of threads each take one part of a row. A
// team past the last part has no columns, but must still reach every barrier.
struct Place {
  row: u32,
  part: u32,
  member: u32,
  first: u32,
  end: u32,
}

fn place_at(thread: u32, row: u32, part: u32) -> Place {
  let first = part * params.span;
  let exists = (row < params.rows) & (part < params.parts);
  return Place(row, part, thread & (params.team - 1u), first, select(0u, min(first + params.span, params.cols), exists));
}

// Neighbouring teams take neighbouring parts of a row.
fn place_along(thread: u32) -> Place {
  let team = thread / params.team;
  return place_at(thread, team / params.parts, team % params.parts);
}

// Neighbouring teams take neighbouring rows, for when those are closer in memory.
fn place_across(thread: u32) -> Place {
  let team = thread / params.team;
  return place_at(thread, team % params.rows, team / params.rows);
}
