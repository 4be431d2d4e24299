#include <spotweld/duplicate_stages.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/similarity/samples.h"
#include "bindings/cpp/similarity/shingle_rules.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/similarity/search/keepers.h"
#include "ir/ops/similarity/search/lsh_bands.h"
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
  Bands bands;
  std::optional<MinHash> minhash;
};

DuplicateStages DuplicateStages::exact(const std::string& operation, double threshold,
                                       const SigningOptions& options) {
  const ir::Expr least = unwrap(lazy(checked_threshold(operation, threshold)));
  const std::int64_t size = ops::exact_band_size(threshold, checked_samples(operation, options.samples));
  const Bands bands{options.samples / size, size};
  if (options.shingles.version != kShingleVersion) {
    throw Error(ErrorCode::invalid_value, operation,
                "texts are compared by shingles of version " + std::to_string(kShingleVersion) + " only");
  }
  return DuplicateStages(std::make_shared<const State>(State{
      {operation, least, pair_input(bands.count, bands.size), shingle_rules(operation, options.shingles)},
      bands,
      MinHash(options.samples, options.seed)}));
}

DuplicateStages DuplicateStages::estimated(const std::string& operation, double threshold,
                                           std::optional<Bands> bands) {
  return DuplicateStages(std::make_shared<const State>(
      State{{operation, unwrap(lazy(checked_threshold(operation, threshold))),
             bands ? std::optional(pair_input(bands->count, bands->size)) : std::nullopt}}));
}

Bands DuplicateStages::bands() const { return state_->bands; }

Lazy<SetSignatures> DuplicateStages::sign(const AnyLazy& texts) const {
  const ops::DuplicateSearch& search = state_->search;
  ir::element_type(search.operation, "the list of texts", unwrap(texts));
  return state_->minhash.value()(wrap(ops::map(unwrap(texts), [&](const ir::Expr& text) {
    return ops::compared_hashes(ops::text_bytes(search.operation, text), search.shingles.value());
  })));
}

Array<Vec<std::uint8_t>> DuplicateStages::take(const AnyLazy& texts, const AnyLazy& rows) const {
  return Array<Vec<std::uint8_t>>(wrap(ops::map(unwrap(rows), [&](const ir::Expr& row) {
    return ops::text_bytes(state_->search.operation, ir::lookup(unwrap(texts), row));
  })));
}

Array<std::int64_t> DuplicateStages::families(const AnyLazy& signatures, std::int64_t shard,
                                              std::int64_t shards) const {
  return Array<std::int64_t>(wrap(state_->search.families(unwrap(signatures), pair_input(shard, shards))));
}

Array<std::int64_t> DuplicateStages::keepers(const AnyLazy& signatures, const AnyLazy& families,
                                             const std::optional<AnyLazy>& texts) const {
  const ir::Expr copies =
      state_->search.copies(unwrap(signatures), unwrap(families), [&](const ir::Expr& row) {
        return ops::text_bytes(state_->search.operation, ir::lookup(unwrap(texts.value()), row));
      });
  return Array<std::int64_t>(wrap(ops::keepers_of(copies[ops::kCopies], ir::length(unwrap(families)))));
}

const ops::DuplicateSearch& DuplicateStages::search() const { return state_->search; }

}  // namespace spotweld::detail

namespace spotweld {

Array<std::int64_t> near_duplicates(const AnyLazy& texts, double threshold, const SigningOptions& options) {
  const auto stages = detail::DuplicateStages::exact("near_duplicates", threshold, options);
  const AnyLazy signatures = stages.sign(texts);
  return stages.keepers(signatures, stages.families(signatures), texts);
}

}  // namespace spotweld
