// The first word of Threefry-2x32 with 20 rounds, on the counter (counter, 0).
fn threefry(counter: u32, key_0: u32, key_1: u32) -> u32 {
  let key_2 = key_0 ^ key_1 ^ 0x1bd11bdau;
  var a = counter + key_0;
  var b = key_1;
  //#for I, LEFT in 13 15 26 6 17 29 16 24 13 15 26 6 17 29 16 24 13 15 26 6
  //#let RIGHT = 32 - LEFT
  a += b;
  b = ((b << u32(LEFT)) | (b >> u32(RIGHT))) ^ a;
  //#if I % 4 == 3
  //#let N = I / 4 + 1
  //#let FIRST = N % 3
  //#let SECOND = N + 1 % 3
  a += key_FIRST;
  b += key_SECOND + u32(N);
  //#end
  //#end
  return a;
}
