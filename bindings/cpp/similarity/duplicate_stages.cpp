#include <spotweld/duplicate_stages.h>

#include "bindings/cpp/access.h"
#include "ir/analysis/constants.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/search/near_duplicates.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;

ir::Expr pair_input(std::int64_t first, std::int64_t second) {
  return ir::tuple({scalar_input(first), scalar_input(second)});
}

}  // namespace

struct DuplicateStages::State {
  ops::DuplicateSearch search;
};

DuplicateStages DuplicateStages::exact(const std::string& operation, double threshold,
                                       const SigningOptions& options) {
  const auto& [unit, size, version] = options.shingles;
  const ops::ShingleRules rules =
      ops::shingle_rules(operation, size, unit == ShingleUnit::character, version);
  return DuplicateStages(std::make_shared<const State>(
      State{ops::DuplicateSearch::exact(operation, threshold, rules, options.samples, options.seed)}));
}

DuplicateStages DuplicateStages::estimated(const std::string& operation, double threshold,
                                           std::optional<Bands> bands) {
  const auto sizes = bands ? std::optional(pair_input(bands->count, bands->size)) : std::nullopt;
  return DuplicateStages(
      std::make_shared<const State>(State{ops::DuplicateSearch::estimated(operation, threshold, sizes)}));
}

Bands DuplicateStages::bands() const {
  const auto part = [&](std::size_t field) {
    return ir::known_scalar(ir::value_at_hand(search().bands.value()[field]).value())
        .value()
        .as<std::int64_t>();
  };
  return {part(0), part(1)};
}

Lazy<SetSignatures> DuplicateStages::sign(const AnyLazy& texts) const {
  return Lazy<SetSignatures>(wrap(search().sign(unwrap(texts))));
}

Array<Vec<std::uint8_t>> DuplicateStages::take(const AnyLazy& texts, const AnyLazy& rows) const {
  return Array<Vec<std::uint8_t>>(wrap(
      ops::map(unwrap(rows), [&](const ir::Expr& row) { return search().bytes_at(unwrap(texts), row); })));
}

Array<std::int64_t> DuplicateStages::families(const AnyLazy& signatures, std::int64_t shard,
                                              std::int64_t shards) const {
  return Array<std::int64_t>(wrap(state_->search.families(unwrap(signatures), pair_input(shard, shards))));
}

Array<std::int64_t> DuplicateStages::keepers(const AnyLazy& signatures, const AnyLazy& families,
                                             const std::optional<AnyLazy>& texts) const {
  const auto given = texts ? std::optional(unwrap(*texts)) : std::nullopt;
  return Array<std::int64_t>(wrap(search().keepers(unwrap(signatures), unwrap(families), given)));
}

const ops::DuplicateSearch& DuplicateStages::search() const { return state_->search; }

}  // namespace spotweld::detail

namespace spotweld {

Array<std::int64_t> near_duplicates(const AnyLazy& texts, double threshold, const SigningOptions& options) {
  const auto& [unit, size, version] = options.shingles;
  return Array<std::int64_t>(spotweld::apply("near_duplicates", texts, threshold, size, unit, options.samples,
                                             options.seed, version));
}

}  // namespace spotweld
