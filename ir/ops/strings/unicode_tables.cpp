#include "ir/ops/strings/unicode_tables.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <utf8proc.h>

#include "ir/core/error.h"
#include "ir/data/leaves.h"
#include "ir/data/value.h"
#include "ir/ops/basic/arguments.h"

namespace spotweld::ir::ops {
namespace {

using Code = utf8proc_int32_t;
using Codes = std::vector<Code>;

constexpr Code kCodeCount = 0x110000;
/// From here on, Unicode has no marks, punctuation or mappings, so the blocks of a plane are all alike.
constexpr Code kPlainPlanes = 0x30000;
constexpr Code kPlaneSize = 0x10000;
constexpr Code kBlockSize = 1 << kBlockShift;
/// One code point gives at most 18.
constexpr std::size_t kLongestMapping = 32;

// docs/formats.md lists these, as part of the format of shingles.
constexpr std::pair<Code, Code> kUnspacedRanges[] = {
    {0x0E00, 0x0EFF}, {0x1000, 0x109F},   {0x1780, 0x17FF},  {0x19E0, 0x19FF}, {0x2E80, 0x2FDF},
    {0x3005, 0x3007}, {0x3021, 0x3029},   {0x3031, 0x3035},  {0x3038, 0x303C}, {0x3040, 0x30FF},
    {0x31F0, 0x31FF}, {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},  {0xA9E0, 0xA9FF}, {0xAA60, 0xAA7F},
    {0xF900, 0xFAFF}, {0x1AFF0, 0x1B16F}, {0x20000, 0x3FFFF}};

Codes mapped(Code code, int options) {
  std::array<Code, kLongestMapping> buffer{};
  int unused = 0;
  const auto size = utf8proc_decompose_char(code, buffer.data(), std::ssize(buffer),
                                            static_cast<utf8proc_option_t>(options), &unused);
  ensure(size >= 0 && size <= std::ssize(buffer), "utf8proc cannot map a code point");
  return {buffer.begin(), buffer.begin() + size};
}

/// For code points that are in canonical order, as those of one character's decomposition are.
Codes composed_codes(Codes codes) {
  constexpr auto kOptions = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  codes.resize(utf8proc_normalize_utf32(codes.data(), std::ssize(codes), kOptions));
  return codes;
}

bool decomposes(Code code) { return utf8proc_get_property(code)->decomp_seqindex != UINT16_MAX; }
bool folds(Code code) { return utf8proc_get_property(code)->casefold_seqindex != UINT16_MAX; }
std::uint32_t class_of_code(Code code) { return utf8proc_get_property(code)->combining_class; }

std::uint32_t symbol_of(Code code) {
  const utf8proc_category_t category = utf8proc_category(code);
  const bool is_space = (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP) ||
                        (code >= '\t' && code <= '\r') || code == 0x85;
  if (is_space) return ' ' | kSeparator << kClassShift;
  const bool is_ascii_sign =
      code < 0x80 && category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO;
  if (is_ascii_sign || (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO))
    return code | kSeparator << kClassShift;
  const auto* const range =
      std::ranges::lower_bound(kUnspacedRanges, code, {}, &std::pair<Code, Code>::second);
  const bool is_unspaced = range != std::end(kUnspacedRanges) && range->first <= code;
  return code | (is_unspaced ? kUnspaced : kLetter) << kClassShift;
}

class TableMaker {
 public:
  TableMaker() {
    for (Code code = 0; code < kPlainPlanes; ++code) {
      if (decomposes(code)) add_composition(code);
    }
    std::ranges::sort(compositions_);
    for (Code first = 0; first < kCodeCount; first += kBlockSize) add_block(first);
  }

  std::array<Expr, 5> inputs() && {
    Chunk sequences = chunk_of(std::move(offsets_));
    sequences = {Form::vectors, sequences.length - 1, sequences.column, {chunk_of(std::move(elements_))}};
    return {input_of(std::move(block_starts_)), input_of(std::move(properties_)),
            input_of(std::move(decompositions_)),
            input(Vector(sequences), Type::vector(Type::vector(ScalarKind::u32))),
            input_of(std::move(compositions_))};
  }

 private:
  /// The properties and the decomposition of each code point.
  using Block = std::array<std::pair<std::uint32_t, std::int32_t>, kBlockSize>;

  // A composite is made from the composite of all its parts but the last, and that last.
  void add_composition(Code code) {
    Codes parts = mapped(code, UTF8PROC_DECOMPOSE);
    if (parts.size() < 2 || composed_codes(parts) != Codes{code}) return;
    const std::uint64_t second = parts.back();
    parts.pop_back();
    const std::uint64_t first = composed_codes(parts).front();
    compositions_.push_back((first << kClassShift | second) << kClassShift | code);
    seconds_.insert(static_cast<Code>(second));
  }

  [[nodiscard]] bool joins_previous(Code code) const {
    const bool is_vowel_or_final = (code >= 0x1161 && code <= 0x1175) || (code >= 0x11A8 && code <= 0x11C2);
    return is_vowel_or_final || (code <= *seconds_.rbegin() && seconds_.contains(code));
  }

  template <class T>
  std::int32_t add_sequence(const std::vector<T>& sequence) {
    elements_.insert(elements_.end(), sequence.begin(), sequence.end());
    offsets_.push_back(static_cast<std::int32_t>(elements_.size()));
    return static_cast<std::int32_t>(offsets_.size()) - 2;
  }

  Block::value_type entry_of(Code code) {
    const std::uint32_t own =
        class_of_code(code) << kCombiningClassShift | (joins_previous(code) ? kIsContextual : 0);
    // Hangul syllables come this way: taking one apart changes nothing that composing could do with it.
    if (!decomposes(code) && !folds(code)) return {own | (symbol_of(code) ^ code), -1};

    const Codes parts = mapped(code, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    const Codes normal = composed_codes(parts);
    const bool leaves_marks = normal != Codes{code} && std::ranges::any_of(normal, [&](Code part) {
                                return class_of_code(part) != 0 || joins_previous(part);
                              });
    std::vector<std::uint32_t> symbols;
    for (const Code part : normal) {
      for (const Code folded : mapped(part, UTF8PROC_CASEFOLD)) symbols.push_back(symbol_of(folded));
    }
    const std::uint32_t symbol =
        symbols.size() == 1 ? symbols[0] : add_sequence(symbols) | kExpansion << kClassShift;
    return {own | (leaves_marks ? kIsContextual : 0) | (symbol ^ code),
            decomposes(code) ? add_sequence(parts) : -1};
  }

  void add_block(Code first) {
    if (first > kPlainPlanes && first % kPlaneSize != 0) return block_starts_.push_back(block_starts_.back());
    Block block;
    for (Code place = 0; place < kBlockSize; ++place) block[place] = entry_of(first + place);
    const auto [known, is_new] = starts_.try_emplace(block, properties_.size());
    block_starts_.push_back(known->second);
    if (!is_new) return;
    for (const auto& [properties, decomposition] : block) {
      properties_.push_back(properties);
      decompositions_.push_back(decomposition);
    }
  }

  std::set<Code> seconds_;
  std::map<Block, std::int32_t> starts_;
  std::vector<std::int32_t> block_starts_;
  std::vector<std::uint32_t> properties_;
  std::vector<std::int32_t> decompositions_;
  std::vector<std::int32_t> offsets_ = {0};
  std::vector<std::uint32_t> elements_;
  std::vector<std::uint64_t> compositions_;
};

const std::array<Expr, 5>& shared_inputs() {
  static const std::array<Expr, 5> kInputs = TableMaker().inputs();
  return kInputs;
}

}  // namespace

UnicodeTables::UnicodeTables()
    : block_starts(shared_inputs()[0]),
      properties(shared_inputs()[1]),
      decompositions(shared_inputs()[2]),
      sequences(shared_inputs()[3]),
      compositions(shared_inputs()[4]) {}

}  // namespace spotweld::ir::ops
