// Multiplies two tiles in workgroup memory, each STAGE steps deep. A workgroup
// has DOWN×ACROSS threads, and each sums HIGH×WIDE blocks. A thread's blocks are
// interleaved with its neighbours', so that they read adjacent vectors.
//
// A tile's vectors hold one step of a quad of lines. It is cut along the depth
// into layers, each as deep as what one thread fetches of it. The padding after a
// layer puts threads that write different layers on different banks.
//
// Drivers clamp each index that is not a constant. With a nested array the reads
// of a thread share a few clamps, where with a flat one each would pay its own.

//#for SIDE in left right
struct Layer_SIDE {
  //#if SIDE == left
  steps: array<array<vec4<T>, LEFT_QUADS>, LEFT_STEPS>,
  //#if LEFT_PAD > 0
  padding: array<vec4<T>, LEFT_PAD>,
  //#end
  //#else
  steps: array<array<vec4<T>, RIGHT_QUADS>, RIGHT_STEPS>,
  //#if RIGHT_PAD > 0
  padding: array<vec4<T>, RIGHT_PAD>,
  //#end
  //#end
}
//#end

// With two BUFFERS, one stage is written while the one before is still read.
//#let LEFT_LAYERS = STAGE / LEFT_STEPS
//#let RIGHT_LAYERS = STAGE / RIGHT_STEPS
var<workgroup> tile_left: array<array<Layer_left, LEFT_LAYERS>, BUFFERS>;
var<workgroup> tile_right: array<array<Layer_right, RIGHT_LAYERS>, BUFFERS>;

// Returns a thread's row and column in the workgroup. Each 32 threads form a
// patch of 4×8, in which neighbours share what they read, since a GPU serves
// such reads as one.
fn seat_of(thread: u32) -> vec2<u32> {
  //#let PATCHES = ACROSS / 8
  let corner = vec2(thread / 32u / u32(PATCHES) * 4u, thread / 32u % u32(PATCHES) * 8u);
  return corner + vec2(thread % 2u + thread / 16u % 2u * 2u, thread / 2u % 8u);
}

//#let BLOCKS = HIGH * WIDE
alias Sums = array<Block, BLOCKS>;

// Adds a thread's share of the product of the tiles to its sums. Each turn takes
// UNROLL steps, which are whole layers of both.
fn multiply_tiles(sums: ptr<function, Sums>, seat: vec2<u32>, side: u32) {
  //#let TURNS = STAGE / UNROLL
  //#let LEFT_EACH = UNROLL / LEFT_STEPS
  //#let RIGHT_EACH = UNROLL / RIGHT_STEPS
  //#if TURNS > 1
  for (var turn = 0u; turn < u32(TURNS); turn++) {
  //#else
  {
    let turn = 0u;
  //#end
    //#for K in UNROLL
    //#let LAYER = K / RIGHT_STEPS
    //#let STEP = K % RIGHT_STEPS
    //#for J in WIDE
    //#let AT = J * ACROSS
    let right_K_J = tile_right[side][turn * u32(RIGHT_EACH) + u32(LAYER)].steps[STEP][seat.y + u32(AT)];
    //#end
    //#let LAYER = K / LEFT_STEPS
    //#let STEP = K % LEFT_STEPS
    //#for I in HIGH
    //#let AT = I * DOWN
    let left_K_I = tile_left[side][turn * u32(LEFT_EACH) + u32(LAYER)].steps[STEP][seat.x + u32(AT)];
    //#for J in WIDE
    //#let N = I * WIDE + J
    (*sums)[N] = add_outer((*sums)[N], left_K_I, right_K_J);
    //#end
    //#end
    //#end
  }
}
