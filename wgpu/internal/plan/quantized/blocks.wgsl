// Decodes a quantised matrix b of params.b_width columns, in the order that
// quant.Planes describes. Each value here is a vector with a lane for each of a
// band's four rows. With SINGLE, all the lanes are one row, and compilers keep one.
//
// A code has BITS bits. With OFFSET it is unsigned and a weight has an offset. With
// NESTED, which is the K formats, small integers multiply the scales of a block.

//#let LOW = BITS % 4
//#if BITS == 8
fn code_word_index(k: u32) -> u32 {
  return k / 4u;
}
//#else
fn code_word_index(k: u32) -> u32 {
  return k / 8u;
}
//#end

// Where a row's planes of scales start, in words.
fn groups_start() -> u32 {
  return params.b_width / 32u * u32(BITS);
}

fn blocks_start() -> u32 {
  //#if NESTED
  return groups_start() + params.b_width / 64u;
  //#else
  return groups_start();
  //#end
}

// Returns which of a row's F16s is the scale of column k.
fn scale_index(k: u32) -> u32 {
  //#if OFFSET
  return k / u32(BLOCK) * 2u;
  //#else
  return k / u32(BLOCK);
  //#end
}

// Returns the position of a row's first word.
fn row_start(row: u32) -> u32 {
  let words = blocks_start() + (scale_index(params.b_width) + 1u) / 2u;
  return (row & ~3u) * words + (row & 3u);
}

fn words_at(start: u32, index: u32) -> vec4<u32> {
  //#if SINGLE
  return vec4(get_b(start + 4u * index));
  //#else
  return get4_b(start + 4u * index);
  //#end
}

// The words that 16 weights share, as they are in memory. A kernel that fetches
// ahead keeps these, since to unpack one is to wait for it.
struct Header {
  scales: vec4<u32>,
  //#if NESTED
  groups: vec4<u32>,
  //#end
  //#if LOW > 0
  low: vec4<u32>,
  //#end
}

fn header_at(start: u32, k: u32) -> Header {
  return Header(
    words_at(start, blocks_start() + scale_index(k) / 2u),
    //#if NESTED
    words_at(start, groups_start() + k / 64u),
    //#end
    //#if LOW > 0
    //#let SHARE = 32 / LOW
    words_at(start, params.b_width / 8u + k / u32(SHARE)),
    //#end
  );
}

// Widens the F16 in the low half of each word. Many blocks have subnormal scales,
// which unpack2x16float may flush.
fn widened(bits: vec4<u32>) -> vec4<f32> {
  let magnitude = bits & vec4(0x7fffu);
  let bias = select(vec4(0x38000000u), vec4(0x70000000u), magnitude >= vec4(0x7c00u));
  let subnormal = bitcast<vec4<u32>>(vec4<f32>(magnitude) * pow2_f32(-24));
  let wide = select((magnitude << vec4(13u)) + bias, subnormal, magnitude < vec4(0x400u));
  return bitcast<vec4<f32>>(wide | ((bits >> vec4(15u)) << vec4(31u)));
}

fn unsigned_byte(words: vec4<u32>, i: u32) -> vec4<f32> {
  return vec4<f32>((words >> vec4(8u * i)) & vec4(0xffu));
}

fn signed_byte(words: vec4<u32>, i: u32) -> vec4<f32> {
  return vec4<f32>(bitcast<vec4<i32>>(words << vec4(24u - 8u * i)) >> vec4(24u));
}

// Returns words whose low half is the scale of column k's block.
fn scale_bits(header: Header, k: u32) -> vec4<u32> {
  //#if OFFSET
  return header.scales;
  //#else
  return header.scales >> vec4(scale_index(k) % 2u * 16u);
  //#end
}

// What 16 weights share. Each is scale·code + offset, for a code at the top of a
// byte. Every product is exact, so no compiler's order or contraction changes a bit.
struct Group {
  scale: vec4<f32>,
  offset: vec4<f32>,
  low: vec4<u32>, // the low bits of the codes, from those of the first quad on
}

fn group_of(header: Header, k: u32) -> Group {
  var group: Group;
  //#let UNIT = BITS - 8
  group.scale = widened(scale_bits(header, k)) * pow2_f32(UNIT);
  //#if OFFSET
  group.offset = widened(header.scales >> vec4(16u));
  //#end
  //#if NESTED && OFFSET
  let pair = header.groups >> vec4(k / 32u % 2u * 16u);
  group.scale *= unsigned_byte(pair, 0u);
  group.offset *= -unsigned_byte(pair, 1u);
  //#elif NESTED
  group.scale *= signed_byte(header.groups, k / 16u % 4u);
  //#end
  //#if LOW == 1
  group.low = header.low >> vec4(k / 16u % 2u * 4u);
  //#elif LOW == 2
  group.low = header.low;
  //#end
  return group;
}

// Returns quad q of a group, which is four codes at the tops of a word's bytes, given
// the word of the first plane that holds it.
fn quad_of(group: Group, word: vec4<u32>, q: u32) -> vec4<u32> {
  //#if BITS == 8
  return word;
  //#else
  let top = (word << vec4(q % 2u * 4u)) & vec4(0xf0f0f0f0u);
  //#if LOW == 0
  return top;
  //#elif LOW == 1
  return top | (((group.low >> vec4(q)) << vec4(3u)) & vec4(0x08080808u));
  //#else
  return top | (((group.low >> vec4(2u * q)) << vec4(2u)) & vec4(0x0c0c0c0cu));
  //#end
  //#end
}

// These two return entry i of a quad.
fn code_of(quad: vec4<u32>, i: u32) -> vec4<f32> {
  //#if OFFSET
  return unsigned_byte(quad, i);
  //#else
  return signed_byte(quad, i);
  //#end
}

fn weight_of(group: Group, quad: vec4<u32>, i: u32) -> vec4<f32> {
  //#if OFFSET
  return group.scale * code_of(quad, i) + group.offset;
  //#else
  return group.scale * code_of(quad, i);
  //#end
}
