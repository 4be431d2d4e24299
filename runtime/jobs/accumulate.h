#pragma once

// Sparse matrices from entries that come in chunks. <spotweld/accumulate.h> has the contracts.

#include <cstddef>
#include <span>
#include <string>

#include "ir/ops/sparse/accumulate.h"
#include "runtime/jobs/prefetcher.h"

namespace spotweld::jobs {

struct EntryStream {
  Prefetcher<ir::Expr>::Fetch next;
  ScalarKind kind = ScalarKind::f32;  ///< Of the values.
  std::size_t prefetch = 0;
  std::string name;  ///< For errors. It may be empty.
};

/// The matrix of a stream, as an input. It is built before the program runs, so that the staged entries are
/// gone by then.
ir::Expr accumulate_stream(const ir::ops::Accumulation& accumulation, EntryStream stream, bool sorts,
                           bool sums);

/// As `Accumulation::stage`, but throws unless the values are of `kind`.
ir::Expr stage_entries(const ir::ops::Accumulation& built, const ir::Expr& entries, ScalarKind kind,
                       const ir::ops::Persist& persist);
/// The matrix of chunks that were so staged.
ir::Expr staged_matrix(const ir::ops::Accumulation& built, std::span<const ir::Expr> staged, ScalarKind kind);

}  // namespace spotweld::jobs
