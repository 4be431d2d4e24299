#include "runtime/jobs/corpus_search.h"

#include <utility>
#include <vector>

#include "ir/ops/basic/operation.h"
#include "ir/ops/similarity/search/families.h"

namespace spotweld::jobs {
namespace {

namespace ops = ir::ops;

/// The output that follows the fields of `ops::find_copies`.
constexpr std::size_t kKeepers = ops::kHasChains + 1;

ir::Expr signatures_parameter() {
  return ir::variable("signatures",
                      Type::structure({Type::vector(ScalarKind::u32), ScalarKind::i64, ScalarKind::i64}));
}

ir::Expr texts_parameter() {
  const Type place = Type::structure({ScalarKind::i64, ScalarKind::i64});
  return ir::variable("texts", Type::structure({Type::vector(ScalarKind::u8), Type::vector(place)}));
}

}  // namespace

CorpusSearch::CorpusSearch(ops::DuplicateSearch search, runtime::Engine& engine)
    : search_(std::move(search)),
      engine_(&engine),
      find_families_(plan_families()),
      find_copies_(plan_copies(/*resumes=*/false)) {}

CompiledGraph CorpusSearch::plan_families() const {
  const ir::Expr signatures = signatures_parameter();
  const ir::Expr only_shard =
      ir::tuple({ops::number_input(std::int64_t{0}), ops::number_input(std::int64_t{1})});
  const ir::Expr families = search_.families(signatures, only_shard);
  return {*engine_, {signatures}, ir::tuple({families, ops::rows_with_relatives(families)})};
}

CompiledGraph CorpusSearch::plan_copies(bool resumes) const {
  const ir::Expr signatures = signatures_parameter();
  const ir::Expr families = ir::variable("families", Type::vector(ScalarKind::i64));
  ir::Exprs parameters = {signatures, families};
  const ir::Expr texts = texts_parameter();
  if (search_.shingles) parameters.push_back(texts);
  ops::Rounds rounds{.takes_chains = resumes};
  if (resumes)
    rounds.resumed =
        parameters.emplace_back(ir::variable("progress", find_copies_.type().fields()[ops::kProgress]));

  const auto bytes_of = [&](const ir::Expr& row) {
    const ir::Expr place = ir::lookup(texts[1], row);
    return ir::slice(texts[0], place[0], place[1]);
  };
  const ir::Expr found = search_.copies(signatures, families, bytes_of, rounds);
  const ir::Expr copies = found[ops::kCopies];
  return {*engine_, parameters,
          ir::tuple({copies, found[ops::kProgress], found[ops::kHasChains],
                     ops::keepers_of(copies, ir::length(families))})};
}

Copies CorpusSearch::run(const ir::Chunk& words, std::int64_t samples, const FetchTexts& fetch) const {
  std::vector<ir::Value> arguments;
  arguments.emplace_back(
      ir::Value::Fields{ir::Vector(words), ir::Scalar::of(words.length / samples), ir::Scalar::of(samples)});
  {
    const ir::Value::Fields related = find_families_.run(arguments).fields();
    arguments.push_back(related[0]);
    const ir::Chunk& rows = related[1].vector().chunks().front();
    if (fetch)
      arguments.push_back(fetch(
          {reinterpret_cast<const std::int64_t*>(rows.column.data), static_cast<std::size_t>(rows.length)}));
  }
  ir::Value::Fields found = find_copies_.run(arguments).fields();
  if (found[ops::kHasChains].scalar().as<bool>()) {
    arguments.push_back(found[ops::kProgress]);
    found = plan_copies(/*resumes=*/true).run(arguments).fields();
  }
  return {found[kKeepers].vector(), found[ops::kCopies].vector()};
}

}  // namespace spotweld::jobs
