#include "compiler/cuda/prelude.h"

#include <array>
#include <ranges>

namespace spotweld::compiler::cuda {
namespace {

constexpr std::string_view kTypes = R"(using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
#define DEVICE static __device__ __forceinline__
#define ALL 0xffffffffu
#define LANE int(threadIdx.x & 31)
)";

struct Piece {
  std::string_view name;
  std::string_view text;
};

// Each uses only those before it.
constexpr auto kPieces = std::to_array<Piece>({
    {"to_word", R"(
template <class T> DEVICE u64 to_word(T x) { return u64(x); }
DEVICE u64 to_word(f32 x) { return __float_as_uint(x); }
DEVICE u64 to_word(f64 x) { return u64(__double_as_longlong(x)); }
)"},
    {"from_word", R"(
DEVICE f32 retyped(u64 word, f32) { return __uint_as_float(u32(word)); }
DEVICE f64 retyped(u64 word, f64) { return __longlong_as_double(i64(word)); }
DEVICE bool retyped(u64 word, bool) { return u8(word) != 0; }
template <class T> DEVICE T retyped(u64 word, T) { return T(word); }
template <class T> DEVICE T from_word(u64 word) { return retyped(word, T()); }
)"},
    {"global_at", R"(
template <class T> DEVICE T* global_at(i64 address, i64 index, i64 stride = sizeof(T)) {
  u8* base = (u8*)address;
  __builtin_assume(__isGlobal(base));
  return (T*)(base + i64(u64(index) * u64(stride)));
}
)"},
    {"load_unaligned", R"(
template <class T> DEVICE T load_unaligned(const u8* bytes) {
  u64 word = 0;
  for (int i = 0; i < int(sizeof(T)); ++i) word |= u64(bytes[i]) << (8 * i);
  return from_word<T>(word);
}
)"},
    {"quotient_of", R"(
template <class T> DEVICE T quotient_of(T x, T y) {
  if (T(-1) < T(1) && y == T(-1)) return T(0 - u64(x));
  return y == 0 ? x : T(x / y);
}
)"},
    {"remainder_of", R"(
template <class T> DEVICE T remainder_of(T x, T y) {
  return y == 0 || (T(-1) < T(1) && y == T(-1)) ? T(0) : T(x % y);
}
)"},
    {"least_float", R"(
template <class T> DEVICE T least_float(T x, T y) {
  return x == y ? from_word<T>(to_word(x) | to_word(y)) : x < y || x != x ? x : y;
}
)"},
    {"greatest_float", R"(
template <class T> DEVICE T greatest_float(T x, T y) {
  return x == y ? from_word<T>(to_word(x) & to_word(y)) : x > y || x != x ? x : y;
}
)"},
    {"from_lane", R"(
template <class T> DEVICE T from_lane(T x, int lane) { return T(__shfl_sync(ALL, +x, lane)); }
)"},
    {"first_active", R"(
DEVICE int first_active(bool on) { return __ffs(int(__ballot_sync(ALL, on))) - 1; }
)"},
    {"last_active", R"(
DEVICE int last_active(bool on) { return 31 - __clz(int(__ballot_sync(ALL, on))); }
)"},
    {"lanes_before", R"(
DEVICE int lanes_before(u32 lanes) { return __popc(lanes & ((1u << LANE) - 1)); }
)"},
    {"reduce_lanes", R"(
template <class T, class F> DEVICE T reduce_lanes(T x, F combine) {
  for (int step = 16; step > 0; step /= 2) x = combine(x, T(__shfl_down_sync(ALL, +x, step)));
  return from_lane(x, 0);
}
)"},
    {"lane_before", R"(
template <class T> DEVICE T lane_before(T x, T fill, int distance) {
  const T earlier = T(__shfl_up_sync(ALL, +x, distance));
  return LANE >= distance ? earlier : fill;
}
)"},
    {"scan_lanes", R"(
template <class T, class F> DEVICE T scan_lanes(T x, F combine) {
  for (int step = 1; step < 32; step *= 2) {
    const T earlier = T(__shfl_up_sync(ALL, +x, step));
    if (LANE >= step) x = combine(earlier, x);
  }
  return x;
}
)"},
    {"take_ticket", R"(
// A vote for each bit is quicker than the hardware's match, which takes a step for each distinct value.
template <class T> DEVICE T take_ticket(T* counters, i64 index, bool on) {
  u32 peers = __ballot_sync(ALL, on);
  for (int bit = 1; bit < 256; bit *= 2) {
    const u32 set = __ballot_sync(ALL, (index & bit) != 0);
    peers &= (index & bit) != 0 ? set : ~set;
  }
  __syncwarp();
  const T before = on ? counters[index] : T(0);
  __syncwarp();
  if (on && lanes_before(peers) == 0) counters[index] = T(before + __popc(peers));
  __syncwarp();
  return T(before + lanes_before(peers));
}
)"},
    {"combine_atomically", R"(
template <int kSize> struct Swapped { using Word = u32; };
template <> struct Swapped<8> { using Word = u64; };
// A small scalar is swapped with the word around it. The first try, which guesses zero, serves as the load.
template <class T, class F> DEVICE void combine_atomically(T* place, T x, F combine) {
  using Word = typename Swapped<int(sizeof(T))>::Word;
  const int offset = sizeof(T) < 4 ? int(u64(place) % 4) : 0;
  Word* word = (Word*)((u8*)place - offset);
  const Word mask = Word(Word(~u64(0) >> (64 - 8 * sizeof(T))) << (8 * offset));
  for (Word seen = 0, tries = 0;; ++tries) {
    const Word total = Word(to_word(combine(from_word<T>(seen >> (8 * offset)), x))) << (8 * offset);
    const Word wanted = (seen & ~mask) | (total & mask);
    if (tries > 0 && wanted == seen) return;
    const Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}
)"},
    {"add_atomically", R"(
// The hardware's addition flushes subnormals, which beside a larger x is less than its rounding.
DEVICE void add_atomically(f32* place, f32 x) {
  if (fabsf(x) >= 0x1p-100f) atomicAdd(place, x);
  else combine_atomically(place, x, [](f32 left, f32 right) { return left + right; });
}
)"},
    {"Arena", R"(
struct Scratch { u64* wanted; u64 address; u64 bytes; };
// A task's latest slab. Each is at least twice as large as the one before, so the others are not missed.
struct Arena { u64 first; u64 next; u64 end; };

DEVICE u64 new_slab(Scratch scratch, u64 bytes) {
  u64 offset = 0;
  if (LANE == 0) offset = atomicAdd(scratch.wanted, bytes);
  offset = from_lane(offset, 0);
  return offset + bytes <= scratch.bytes ? scratch.address + offset : 0;
}

DEVICE u64 allocate(Arena& arena, Scratch scratch, u64 count, u64 size) {
  const u64 too_many = u64(1) << 40;
  const u64 bytes = ((count < too_many ? count : too_many) * size / 16 + 1) * 16;
  if (bytes > arena.end - arena.next) {
    const u64 doubled = 2 * (arena.end - arena.first) + 1024;
    const u64 slab = bytes > doubled ? bytes : doubled;
    arena.first = arena.next = new_slab(scratch, slab);
    arena.end = arena.first + slab;
    if (arena.first == 0) return 0;
  }
  arena.next += bytes;
  return arena.next - bytes;
}
)"},
    {"reallocate", R"(
DEVICE void move_words(u64* to, const u64* from, u64 count) {
  __syncwarp();
  for (u64 i = LANE; i < count; i += 32) to[i] = from[i];
  __syncwarp();
}

DEVICE i64 reallocate(Arena& arena, Scratch scratch, u64 old, u64 used, u64 wanted, u64 size) {
  const u64 grown = allocate(arena, scratch, wanted, size);
  if (grown != 0 && old != 0) move_words((u64*)grown, (const u64*)old, (used * size + 7) / 8);
  return i64(grown);
}
)"},
    {"grow_table", R"(
DEVICE void move_slots(u64* to, u64 wanted, const u64* from, u64 count) {
  __syncwarp();
  for (u64 i = LANE; i < 2 * wanted; i += 32) to[i] = 0;
  __syncwarp();
  for (u64 i = LANE; i < count; i += 32) {
    if (from[2 * i + 1] == 0) continue;
    u64 slot = from[2 * i] & (wanted - 1);
    while (atomicCAS(to + 2 * slot + 1, u64(0), from[2 * i + 1]) != 0) slot = (slot + 1) & (wanted - 1);
    to[2 * slot] = from[2 * i];
  }
  __syncwarp();
}

DEVICE i64 grow_table(Arena& arena, Scratch scratch, u64 old, u64 count, u64 wanted, u64) {
  const u64 grown = allocate(arena, scratch, wanted, 16);
  if (grown != 0) move_slots((u64*)grown, wanted, (const u64*)old, count);
  return i64(grown);
}
)"},
});

}  // namespace

std::string with_prelude(const std::string& kernel) {
  std::string text = '\n' + kernel;
  for (const auto& [name, definition] : std::views::reverse(kPieces)) {
    if (text.find(name) != std::string::npos) text.insert(0, definition);
  }
  return text.insert(0, kTypes);
}

}  // namespace spotweld::compiler::cuda
