#include "runtime/jobs/anndata/picking.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "ir/analysis/inputs.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/dense/pieces.h"
#include "ir/ops/registry.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_forms.h"
#include "ir/ops/sparse/matrix_names.h"
#include "runtime/graph/inputs.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
namespace ops = ir::ops;
using Places = std::vector<std::int64_t>;

bool has_absent(const Places& places) { return std::ranges::find(places, kAbsent) != places.end(); }
bool rises(const Places& places) {
  return std::ranges::adjacent_find(places, std::greater_equal()) == places.end();
}
bool is_run(const Places& places) {
  return places.empty() || (rises(places) && places.back() - places.front() + 1 == std::ssize(places));
}
std::int64_t first_of(const Places& run) { return run.empty() ? 0 : run.front(); }

// Where each of `extent` places goes, or -1. Null if one is wanted twice.
Positions destinations_of(const Places& places, std::int64_t extent) {
  auto destinations = std::make_shared<Places>(extent, kAbsent);
  for (std::int64_t i = 0; i < std::ssize(places); ++i) {
    if (places[i] != kAbsent && std::exchange((*destinations)[places[i]], i) != kAbsent) return nullptr;
  }
  return destinations;
}

Expr rows_or_empty(const Expr& matrix, const Positions& picks) {
  const Expr rows = ops::rows_of("AnnData", matrix);
  const auto row_at = [&](const Expr& position) {
    return ir::if_else(position < 0, ops::zero_of(rows.type().element()), ir::lookup(rows, position));
  };
  return ops::with_rows(matrix, ops::map(positions_input(picks), row_at));
}

Expr picked_rows(const Expr& matrix, const Positions& picks, std::int64_t extent, bool is_stored) {
  if (picks == nullptr) return matrix;
  if (has_absent(*picks)) return rows_or_empty(matrix, picks);
  // A matrix that is computed from a store would have to be held whole to be looked into.
  if (!is_stored && rises(*picks) && ir::is_near_deferred(matrix)) {
    const auto is_wanted = [](const Expr& destination) { return destination >= 0; };
    return ops::compress_rows(matrix, ops::map(positions_input(destinations_of(*picks, extent)), is_wanted));
  }
  if (!is_run(*picks)) return ops::take_rows(matrix, positions_input(picks));
  return ops::slice_rows(matrix, ops::number_input(first_of(*picks)),
                         ops::number_input(first_of(*picks) + std::ssize(*picks)));
}

Expr picked_columns(const Expr& matrix, const Positions& picks, std::int64_t extent) {
  if (picks == nullptr) return matrix;
  if (destinations_of(*picks, extent) == nullptr)
    return ops::transpose(picked_rows(ops::transpose(matrix), picks, extent, true));
  if (!has_absent(*picks)) return ops::take_columns(matrix, positions_input(picks));
  // Positions serve as names, and those that are absent must differ too.
  const Expr wanted =
      ops::map_with_index(positions_input(picks), [](const Expr& place, const Expr& position) {
        return ir::if_else(position < 0, position - place, position);
      });
  return ops::take_columns_by_name(matrix, ops::call_on_values("iota", {ops::number_input(extent)}), wanted,
                                   true);
}

Expr picked_array(const Block& block) {
  namespace dense = ir::dense;
  if (block.picks[0] == nullptr && block.picks[1] == nullptr) return block.values;
  if (block.shape.size() == 1) {
    const Places& places = *block.picks[0];
    if (!is_run(places)) return ops::gather(block.values, positions_input(block.picks[0]));
    return ir::slice(block.values, ops::number_input(first_of(places)),
                     ops::number_input(std::ssize(places)));
  }
  dense::Tensor tensor = dense::tensor_of(block.values, block.shape);
  for (std::size_t axis = 0; axis < block.picks.size(); ++axis) {
    const Positions& picks = block.picks[axis];
    if (picks == nullptr) continue;
    const std::array indices = {dense::tensor_of(positions_input(picks), {std::ssize(*picks)})};
    tensor = is_run(*picks) ? dense::narrow(tensor, axis, first_of(*picks), std::ssize(*picks))
                            : dense::take(tensor, {axis}, indices, axis);
  }
  return dense::flat(tensor);
}

}  // namespace

Expr positions_input(const Positions& positions) {
  return ir::input(ir::Vector(runtime::view_of(*positions, positions)), Type::vector(ScalarKind::i64));
}

Expr graph_of(const Block& block) {
  if (!ops::is_matrix(block.values.type())) return picked_array(block);
  const Expr rows = picked_rows(block.values, block.picks[0], block.shape[0], block.is_stored);
  return picked_columns(rows, block.picks[1], block.shape[1]);
}

}  // namespace spotweld::jobs::anndata
