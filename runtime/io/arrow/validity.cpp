#include "runtime/io/arrow/validity.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <emmintrin.h>

namespace spotweld::arrow {
namespace {

constexpr std::int64_t kWordBits = 64;

std::uint64_t word_of_bytes(const std::byte* bools) {
  std::uint64_t falses = 0;
  for (std::int64_t part = 0; part < kWordBits; part += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bools + part));
    falses |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())))
              << part;
  }
  return ~falses;
}

std::uint64_t word_of_bits(const std::uint8_t* bits, std::int64_t first) {
  std::uint64_t word = 0;
  std::memcpy(&word, bits + first / 8, sizeof(word));
  const std::int64_t shift = first % 8;
  return shift == 0 ? word : word >> shift | std::uint64_t{bits[first / 8 + 8]} << (kWordBits - shift);
}

}  // namespace

bool has_nulls(const ArrowArray& array, std::int64_t start, std::int64_t length) {
  const std::uint8_t* bits = validity_of(array);
  if (bits == nullptr || !has_possible_extent(array)) return false;
  std::int64_t bit = array.offset + start;
  const std::int64_t end = bit + length;
  while (bit + kWordBits <= end && word_of_bits(bits, bit) == ~std::uint64_t{0}) bit += kWordBits;
  while (bit < end && is_set(bits, bit)) ++bit;
  return bit < end;
}

std::int64_t pack_bits(const ir::Column& bools, std::int64_t start, std::int64_t length, std::uint8_t* bits) {
  std::int64_t trues = 0;
  for (std::int64_t done = 0; done < length; done += kWordBits) {
    const std::int64_t count = std::min(length - done, kWordBits);
    std::uint64_t word = 0;
    if (count == kWordBits && bools.is_packed()) {
      word = word_of_bytes(bools.data + start + done);
    } else if (count == kWordBits && bools.is_bitmap()) {
      word = word_of_bits(reinterpret_cast<const std::uint8_t*>(bools.data), bools.first_bit + start + done);
    } else {
      for (std::int64_t i = 0; i < count; ++i)
        word |= std::uint64_t{bools.at(start + done + i).as<bool>()} << i;
    }
    count == kWordBits ? std::memcpy(bits + done / 8, &word, sizeof(word))
                       : std::memcpy(bits + done / 8, &word, bitmap_bytes(count));
    trues += std::popcount(word);
  }
  return length - trues;
}

}  // namespace spotweld::arrow
