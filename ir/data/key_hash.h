#pragma once

// How dictionaries compare and hash their keys. Every back end follows this, so that a dictionary that one
// has made can be probed by another.
//
// A key's scalars are packed, low bits first, into as few 64-bit words as they fill in order. A vector has
// words of its own: its length, and then its scalars packed, or else each element's words. From zero, the
// hash takes in each word as `hash = mix(hash ^ word)`. `mix` is a bijection, so for a key of one word equal
// hashes mean equal keys. A probe starts at the slot that the hash's low bits name, and goes up. A
// free slot is all zeros.
//
// A key with vectors, all of them of bytes, is *short* if it fits 63 bits: each part in turn is shifted in
// from the low end, and after each vector's bytes its length. A short key's hash is `mix` of that, modulo
// 2^63, with a mark in the top bit, and then rotated. Other keys of such a type have the mark's place
// cleared. So a short key too is known by its hash alone.

#include <array>
#include <cstdint>
#include <vector>

#include "ir/data/value.h"

namespace spotweld::ir {

/// `mix(x)` folds the high half of `x` onto the low one, and then multiplies and folds once for each of
/// these.
inline constexpr std::array<std::uint64_t, 2> kHashMultipliers = {0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15};

inline constexpr std::int64_t kShortKeyBits = 63;
inline constexpr std::int64_t kShortLengthBits = 3;
/// How far left a short key's hash is rotated. It puts the mark where no table and no partition looks.
inline constexpr int kShortKeyRotation = 40;
inline constexpr std::uint64_t kShortKeyMark = std::uint64_t{1} << (kShortKeyRotation - 1);

/// The value of `type` that is all zeros, nulls and empty vectors.
Value zero_of(const Type& type);

/// `key` with zeros under its nulls, and with one form for equal intervals and half-precision floats.
/// Dictionaries keep and seek only such keys.
Value canonical_key(const Value& key, const Type& type);

/// A key's words. All NaNs are one, and -0 is 0.
using KeyBits = std::vector<std::uint64_t>;
KeyBits key_bits(const Value& key);
std::uint64_t hash_of(const Value& key);

/// Enters an entry's number, plus one, in a table of `slot_count` pairs that has a free one.
void insert_slot(std::uint64_t* slots, std::uint64_t slot_count, std::uint64_t hash, std::uint64_t occupant);

/// Indexes `entries`, whose keys are distinct, slowly.
Value make_dictionary(const Vector& entries);

/// The position of a canonical key among a dictionary's entries, or -1.
std::int64_t find_key(const Value& dictionary, const Value& key);

}  // namespace spotweld::ir
