#pragma once

// The stages of `near_duplicates` and `lsh_clusters`, for the bindings that run them apart. It is no part of
// the interface.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <spotweld/dedup.h>
#include <spotweld/lsh.h>

namespace spotweld::ir::ops {
struct DuplicateSearch;
}

namespace spotweld::detail {

class SPOTWELD_API DuplicateStages {
 public:
  /// Texts decide which rows match. Errors are in the name of `operation`.
  static DuplicateStages exact(const std::string& operation, double threshold, const SigningOptions& options);
  /// Estimates decide.
  static DuplicateStages estimated(const std::string& operation, double threshold,
                                   std::optional<Bands> bands);

  /// These three are for an exact search.
  [[nodiscard]] Bands bands() const;
  [[nodiscard]] Lazy<SetSignatures> sign(const AnyLazy& texts) const;
  /// The texts at `rows`, in one type whichever they had.
  [[nodiscard]] Array<Vec<std::uint8_t>> take(const AnyLazy& texts, const AnyLazy& rows) const;

  /// For each row, the lowest that chains of likely pairs connect it to, in the buckets whose band key leaves
  /// the remainder `shard`. A shard needs only the rows that share such a key.
  [[nodiscard]] Array<std::int64_t> families(const AnyLazy& signatures, std::int64_t shard = 0,
                                             std::int64_t shards = 1) const;

  /// For each row, the kept row that it matches, or itself. The rows may be any whole families, in their
  /// order. An exact search needs their `texts`.
  [[nodiscard]] Array<std::int64_t> keepers(const AnyLazy& signatures, const AnyLazy& families,
                                            const std::optional<AnyLazy>& texts = std::nullopt) const;

  /// What the library itself builds on.
  [[nodiscard]] const ir::ops::DuplicateSearch& search() const;

 private:
  struct State;
  explicit DuplicateStages(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace spotweld::detail
