#include <utility>

#include "bindings/cpp/access.h"
#include "bindings/cpp/operations/accumulation.h"
#include "ir/data/leaves.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/engine/engine.h"
#include "runtime/jobs/accumulate.h"

namespace spotweld {
namespace {

namespace ops = ir::ops;
using detail::unwrap;
using detail::wrap;

ops::Persist persisting_in(const Context& context) {
  return [&](const ir::Expr& graph) {
    return ir::input(detail::Access::engine(context).evaluate(graph, {}, nullptr, runtime::Delivery::working),
                     graph.type());
  };
}

const ops::Accumulation& accumulation_in(const std::shared_ptr<const void>& held) {
  return *static_cast<const ops::Accumulation*>(held.get());
}

}  // namespace

Lazy<AnyCsr> accumulate(const AnyLazy& row_ids, const AnyLazy& column_ids,
                        std::function<std::optional<AnyLazy>()> next, ScalarKind kind,
                        const AccumulateOptions& options) {
  auto fetch = [source = std::move(next)]() -> std::optional<ir::Expr> {
    const std::optional<AnyLazy> entries = source();
    return entries ? std::optional(unwrap(*entries)) : std::nullopt;
  };
  return Lazy<AnyCsr>(wrap(jobs::accumulate_stream(
      detail::accumulation_of(row_ids, column_ids, options),
      {std::move(fetch), kind, static_cast<std::size_t>(options.prefetch), options.stream_name},
      options.sort_indices, options.sum_duplicates)));
}

namespace detail {

Accumulator::Accumulator(const AnyLazy& row_ids, const AnyLazy& column_ids, std::optional<ScalarKind> kind,
                         AccumulateOptions options, Context context)
    : context_(std::move(context)),
      options_(std::move(options)),
      accumulation_(std::make_shared<const ops::Accumulation>(
          accumulation_of(row_ids, column_ids, options_).built(persisting_in(context_)))),
      kind_(kind) {}

void Accumulator::append(const AnyLazy& entries) {
  const ScalarKind kind = kind_.value_or(ops::value_kind_of(unwrap(entries)));
  chunks_.push_back(wrap(
      jobs::stage_entries(accumulation_in(accumulation_), unwrap(entries), kind, persisting_in(context_))));
  kind_ = kind;
}

AnyLazy Accumulator::finalize() const {
  const ir::Expr matrix =
      jobs::staged_matrix(accumulation_in(accumulation_), unwrap(chunks_), kind_.value_or(ScalarKind::f32));
  return wrap(ops::tidied(matrix, options_.sort_indices, options_.sum_duplicates));
}

}  // namespace detail
}  // namespace spotweld
