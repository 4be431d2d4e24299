#pragma once

// Fast-LLM's dataset files. A section of ranges is "loss_masking_spans", "chosen_spans" or "rejected_spans".

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <spotweld/context.h>
#include <spotweld/packing.h>

namespace spotweld {

inline constexpr std::string_view kLossMaskingSpans = "loss_masking_spans";

/// The counts of a section of ranges, of a run of its documents, or of a blend of those.
struct RangeMetadata {
  std::int64_t num_documents = 0;
  std::int64_t num_ranges = 0;
  bool operator==(const RangeMetadata&) const = default;
};

/// Likewise of a dataset.
struct DatasetMetadata {
  std::int64_t num_documents = 0;
  std::int64_t num_tokens = 0;
  std::map<std::string, std::int64_t> num_ranges;  ///< For each section that is present.
  bool operator==(const DatasetMetadata&) const = default;
};

/// The documents `[begin_index, end_index)`, and their counts.
struct DatasetSplit {
  std::int64_t begin_index = 0;
  std::int64_t end_index = 0;
  DatasetMetadata metadata;
};

/// The sums of the parts' counts.
SPOTWELD_API RangeMetadata blend_metadata(const std::vector<RangeMetadata>& parts);
SPOTWELD_API DatasetMetadata blend_metadata(const std::vector<DatasetMetadata>& parts);

/// One section of a dataset's ranges. Cheap to copy.
class SPOTWELD_API RangeSection {
 public:
  /// Every document's ranges, read in place.
  [[nodiscard]] Lazy<Ranges<std::int32_t>> ranges() const;
  /// One document's, cropped to `[begin, end)` as by `crop_ranges`.
  [[nodiscard]] Array<std::tuple<std::int32_t, std::int32_t>> get_document(std::int64_t index,
                                                                           std::int64_t begin,
                                                                           std::int64_t end) const;

  [[nodiscard]] RangeMetadata metadata() const;
  [[nodiscard]] RangeMetadata get_split(std::int64_t begin_index, std::int64_t end_index) const;

 private:
  friend class Dataset;
  RangeSection(std::string file, Value documents);

  std::string file_;
  Value documents_;
};

/// A dataset file, mapped into memory. Cheap to copy, and any thread may use it. The map lasts as long as a
/// copy, a section or a lazy value needs it, and until then the file may be replaced, but not changed in
/// place.
class SPOTWELD_API Dataset {
 public:
  [[nodiscard]] ScalarKind token_kind() const;
  /// An array of each document's tokens, read in place.
  [[nodiscard]] AnyLazy tokens() const;
  /// How many tokens each document has.
  [[nodiscard]] Array<std::int64_t> sizes() const;
  /// The tokens `[begin, end)` of one document, which must have them.
  [[nodiscard]] AnyLazy get_document(std::int64_t index, std::int64_t begin, std::int64_t end) const;
  /// A section that the file lacks has no ranges in any document.
  [[nodiscard]] RangeSection section(std::string_view name = kLossMaskingSpans) const;

  [[nodiscard]] DatasetMetadata metadata() const;
  [[nodiscard]] DatasetMetadata get_split(std::int64_t begin_index, std::int64_t end_index) const;
  /// The documents between two shares of the tokens, from 0 to 1. Each share goes to the nearest boundary
  /// between documents, and a tie to the lower, except that 1 is always the end.
  [[nodiscard]] DatasetSplit get_split_by_share(double begin_share, double end_share) const;

 private:
  friend SPOTWELD_API Dataset open_dataset(const std::filesystem::path& path);
  struct State;
  explicit Dataset(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// Checks the file's structure and every offset in it. It reads no token and no range.
SPOTWELD_API Dataset open_dataset(const std::filesystem::path& path);
SPOTWELD_API RangeSection open_ranges(const std::filesystem::path& path,
                                      std::string_view section = kLossMaskingSpans);

/// `pack` of a dataset's tokens and its loss-masking spans. `Lazy<Packed<T>>` gives the result a type.
SPOTWELD_API AnyLazy pack(const Dataset& dataset, const AnyLazy& order, std::int64_t length,
                          const PackOptions& options = {});

/// Writes a dataset, some documents at a time. The file appears whole at `commit`, or not at all.
class SPOTWELD_API DatasetWriter {
 public:
  /// `token_kind` is u8, i8, i16, i32 or i64. `sections` names the ranges that every document has.
  DatasetWriter(const std::filesystem::path& path, ScalarKind token_kind,
                const std::vector<std::string>& sections = {}, Context context = default_context());
  DatasetWriter(DatasetWriter&& other) noexcept;
  DatasetWriter& operator=(DatasetWriter&& other) noexcept;
  ~DatasetWriter();

  /// Evaluates documents: an array of arrays of tokens, and for each section, ranges as `crop_ranges` takes
  /// them, which must fit int32. Documents that are refused leave the writer as it was.
  void append(const AnyLazy& tokens, const std::map<std::string, AnyLazy>& ranges = {});
  /// It must be the last call.
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spotweld
