// team_F gives every member of a team the fold, by F, of the members' values.
// Call it only in uniform control flow.
//
// A few members, the GATHERERS, each fold a SHARE of the values, and then every
// member folds their results. So a team of any size takes two barriers, and
// needs no subgroups. Each fold is a binary tree, whose nodes are numbered from
// the leaves up. With two arrays, a call can follow another with no third barrier.

//#if ALONE
fn team_F(value: T, local: u32) -> T {
  return value;
}
//#else
//#let GATHERED = THREADS / SHARE
var<workgroup> values_F: array<T, THREADS>;
var<workgroup> gathered_F: array<T, GATHERED>;

fn team_F(value: T, local: u32) -> T {
  let member = local / SPACING % TEAM;
  let first = local / (SPACING * TEAM) * (SPACING * u32(GATHERERS)) + local % SPACING;
  values_F[local] = value;
  workgroupBarrier();
  if member < u32(GATHERERS) {
    //#for I in SHARE
    let share_I = values_F[local + u32(I) * u32(GATHERERS) * SPACING];
    //#end
    //#let JOINS = SHARE - 1
    //#for I in JOINS
    //#let NODE = SHARE + I
    //#let LEFT = I * 2
    //#let RIGHT = LEFT + 1
    let share_NODE = F(share_LEFT, share_RIGHT);
    //#end
    //#let ROOT = JOINS * 2
    gathered_F[first + member * SPACING] = share_ROOT;
  }
  workgroupBarrier();
  //#for I in GATHERERS
  let all_I = gathered_F[first + u32(I) * SPACING];
  //#end
  //#let MERGES = GATHERERS - 1
  //#for I in MERGES
  //#let NODE = GATHERERS + I
  //#let LEFT = I * 2
  //#let RIGHT = LEFT + 1
  let all_NODE = F(all_LEFT, all_RIGHT);
  //#end
  //#let TOP = MERGES * 2
  return all_TOP;
}
//#end
