// Finds which 64-bit keys have given SHA-1 digests, by trying them all.

#define DIGEST_WORDS 5

// The digest of a key's eight bytes, most significant first.
void sha1(ulong key, uint* digest) {
  const uint start[DIGEST_WORDS] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  uint w[16] = {(uint)(key >> 32), (uint)key, 0x80000000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 64};
  uint a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
#pragma unroll
  for (int t = 0; t < 80; ++t) {
    if (t >= 16) {
      w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
    }
    const uint mixed = t < 20   ? ((b & c) | (~b & d)) + 0x5A827999
                       : t < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
                       : t < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                                : (b ^ c ^ d) + 0xCA62C1D6;
    const uint next = rotate(a, 5u) + mixed + e + w[t & 15];
    e = d;
    d = c;
    c = rotate(b, 30u);
    b = a;
    a = next;
  }
  digest[0] = start[0] + a;
  digest[1] = start[1] + b;
  digest[2] = start[2] + c;
  digest[3] = start[3] + d;
  digest[4] = start[4] + e;
}

kernel void try_keys(global const uint* digests, global long* keys, int count, long first) {
  const long key = first + get_global_id(0);
  uint digest[DIGEST_WORDS];
  sha1(key, digest);
  for (int i = 0; i < count; ++i) {
    global const uint* wanted = digests + i * DIGEST_WORDS;
    if (digest[0] == wanted[0] && digest[1] == wanted[1] && digest[2] == wanted[2] &&
        digest[3] == wanted[3] && digest[4] == wanted[4]) {
      keys[i] = key;
    }
  }
}
