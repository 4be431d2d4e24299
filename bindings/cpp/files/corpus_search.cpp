#include "bindings/cpp/files/corpus_search.h"

#include <tuple>
#include <utility>

#include "bindings/cpp/access.h"
#include "ir/ops/similarity/search/families.h"
#include "ir/ops/similarity/search/near_duplicates.h"

namespace spotweld::detail {
namespace {

namespace ops = ir::ops;

using Texts = std::tuple<Vec<std::uint8_t>, Vec<std::tuple<std::int64_t, std::int64_t>>>;

/// The output that follows the fields of `ops::find_copies`.
constexpr std::size_t kKeepers = ops::kHasChains + 1;

AnyLazy signatures_parameter() { return parameter("signatures", Codec<SetSignatures>::type()); }

}  // namespace

CorpusSearch::CorpusSearch(DuplicateStages stages, Context context)
    : stages_(std::move(stages)),
      context_(std::move(context)),
      find_families_(plan_families()),
      find_copies_(plan_copies(/*resumes=*/false)) {}

Program CorpusSearch::plan_families() const {
  const AnyLazy signatures = signatures_parameter();
  const AnyLazy families = stages_.families(signatures);
  return context_.compile({signatures}, {families, wrap(ops::rows_with_relatives(unwrap(families)))});
}

Program CorpusSearch::plan_copies(bool resumes) const {
  const AnyLazy signatures = signatures_parameter();
  const AnyLazy families = parameter("families", Codec<Vec<std::int64_t>>::type());
  std::vector<AnyLazy> parameters = {signatures, families};
  const ir::Expr texts = unwrap(parameter("texts", Codec<Texts>::type()));
  if (stages_.search().shingles) parameters.push_back(wrap(texts));
  ops::Rounds rounds{.takes_chains = resumes};
  if (resumes)
    rounds.resumed =
        unwrap(parameters.emplace_back(parameter("progress", find_copies_.output_types()[ops::kProgress])));

  const auto bytes_of = [&](const ir::Expr& row) {
    const ir::Expr place = ir::lookup(texts[1], row);
    return ir::slice(texts[0], place[0], place[1]);
  };
  const ir::Expr found = stages_.search().copies(unwrap(signatures), unwrap(families), bytes_of, rounds);
  const ir::Expr copies = found[ops::kCopies];
  return context_.compile(parameters,
                          {wrap(copies), wrap(found[ops::kProgress]), wrap(found[ops::kHasChains]),
                           wrap(ops::keepers_of(copies, ir::length(unwrap(families))))});
}

Duplicates CorpusSearch::run(const SetSignatures& signatures, const FetchTexts& fetch) const {
  std::vector<Value> arguments = {Codec<SetSignatures>::encode(signatures)};
  {
    const std::vector<Value> related = find_families_.run(arguments);
    arguments.push_back(related[0]);
    if (fetch) arguments.push_back(fetch(related[1].as<Vec<std::int64_t>>()));
  }
  std::vector<Value> found = find_copies_.run(arguments);
  if (found[ops::kHasChains].as<bool>()) {
    arguments.push_back(found[ops::kProgress]);
    found = plan_copies(/*resumes=*/true).run(arguments);
  }
  const auto members = found[ops::kCopies].as<Vec<Duplicates::Pair>>();
  return {found[kKeepers].as<Vec<std::int64_t>>(), members, members};
}

}  // namespace spotweld::detail
