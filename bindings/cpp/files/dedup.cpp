#include "runtime/jobs/dedup.h"

#include <utility>

#include <spotweld/dedup.h>
#include <spotweld/duplicate_stages.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/corpus_access.h"
#include "runtime/graph/inputs.h"

namespace spotweld {
namespace {

using detail::Access;
using detail::CorpusAccess;
using detail::DuplicateStages;

static_assert(static_cast<int>(jobs::DedupStep::write) == static_cast<int>(DedupStep::write));

/// It borrows `options`.
jobs::CorpusSigning signing_of(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                               const std::function<AnyLazy(const AnyLazy&)>& sign) {
  return {.paths = paths,
          .fields = options.fields,
          .sign = [sign](const ir::Expr& texts) { return detail::unwrap(sign(detail::wrap(texts))); },
          .samples = options.samples,
          .report =
              [&options](jobs::DedupStep step, std::int64_t bytes, std::int64_t total_bytes) {
                if (options.progress) options.progress({static_cast<DedupStep>(step), bytes, total_bytes});
              }};
}

Duplicates duplicates_of(const jobs::Copies& copies) {
  using Groups = Vec<std::int64_t>;
  using Pairs = Vec<Duplicates::Pair>;
  const auto members = detail::wrap(copies.members, Codec<Pairs>::type()).as<Pairs>();
  return {detail::wrap(copies.keepers, Codec<Groups>::type()).as<Groups>(), members, members};
}

}  // namespace

SignedCorpus sign_corpus(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                         const Context& context) {
  const MinHash generator(options.samples, options.seed);
  const auto sign = [&](const AnyLazy& texts) { return generator(shingles(texts, options.shingles)); };
  auto [index, words] = jobs::sign_corpus(signing_of(paths, options, sign), Access::engine(context));
  const DenseArray stored{
      ScalarKind::u32, {index.size(), options.samples}, {words.owner, words.bytes.data()}};
  return {CorpusAccess::wrap(std::move(index)),
          SetSignatures(stored, {SignatureScheme::affine32, options.seed, options.shingles})};
}

Duplicates find_duplicates(const SetSignatures& signatures, double threshold, const Context& context) {
  const auto stages = DuplicateStages::estimated("find_duplicates", threshold, std::nullopt);
  return duplicates_of(jobs::find_duplicates(runtime::view_of(signatures.array()), signatures.samples(),
                                             stages.search(), Access::engine(context)));
}

DedupResult dedup(const std::vector<std::filesystem::path>& paths, const DedupOptions& options,
                  const Context& context) {
  const auto stages =
      DuplicateStages::exact("dedup", options.threshold, {options.shingles, options.samples, options.seed});
  const auto sign = [&](const AnyLazy& texts) { return stages.sign(texts); };
  auto [index, copies] =
      jobs::dedup(signing_of(paths, options, sign), stages.search(), options.output, Access::engine(context));
  return {CorpusAccess::wrap(std::move(index)), duplicates_of(copies)};
}

}  // namespace spotweld
