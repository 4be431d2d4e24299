#pragma once

// Fast-LLM's dataset file, whose layout docs/formats.md gives.

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/data/value.h"
#include "runtime/system/output_file.h"

namespace spotweld::io::fast_llm {

static_assert(std::endian::native == std::endian::little,
              "the file's arrays are read and written as they lie");

inline constexpr std::string_view kMagic = "fast_llm_prepared_dataset";
inline constexpr std::int64_t kHeaderSize = kMagic.size() + sizeof(std::uint64_t);

/// A kind of section: its type in the trailer, and the bytes before and after its arrays.
struct SectionType {
  std::string_view name;
  std::string_view opening;
  std::string_view closing;
};
inline constexpr SectionType kWhole = {"language_model", "lm begin", "lm end"};
inline constexpr SectionType kTokens = {"token", "token begin", "token end"};
inline constexpr SectionType kRanges = {"range", "range begin", "range end"};

/// In the file's order.
inline constexpr std::array<std::string_view, 3> kRangeSections = {"loss_masking_spans", "chosen_spans",
                                                                   "rejected_spans"};

inline constexpr std::array<std::pair<std::string_view, ScalarKind>, 5> kTokenTypes = {
    {{"uint8", ScalarKind::u8},
     {"int8", ScalarKind::i8},
     {"int16", ScalarKind::i16},
     {"int32", ScalarKind::i32},
     {"int64", ScalarKind::i64}}};

/// Throws, in the name of `file`, unless `name` is one of `kRangeSections`.
void expect_range_section(const std::string& file, std::string_view name);

/// Documents, as chunks of vectors whose offsets start at 0 and end at their child's length.
struct Documents {
  ir::Chunk tokens;
  std::map<std::string, ir::Chunk, std::less<>> ranges;  ///< Of {i32, i32}, for each section that is present.
};

struct File {
  std::string name;
  Documents documents;
};

/// The chunks point into the mapped file, and keep it alive. Every offset is checked, and no token or range
/// is read.
[[nodiscard]] File read(const std::filesystem::path& path);

/// Tokens go to the file as they come. Ranges and offsets are held until `commit`.
class Writer {
 public:
  Writer(const std::filesystem::path& path, ScalarKind token_kind, const std::vector<std::string>& sections);

  /// The tokens must be packed. Documents that are refused leave the writer as it was.
  void append(const Documents& documents);
  /// Publishes the file. It, and a failed write, end the writer's use.
  void commit();

 private:
  struct RangeSection {
    std::vector<std::int32_t> pairs;
    std::vector<std::int32_t> offsets = {0};
  };

  void expect_open() const;
  void expect_fit(const Documents& documents) const;

  std::string name_;
  ScalarKind token_kind_;
  std::string_view token_type_;
  OutputFile output_;
  bool is_open_ = true;
  std::vector<std::int64_t> token_offsets_ = {0};
  std::map<std::string, RangeSection, std::less<>> sections_;
};

}  // namespace spotweld::io::fast_llm
