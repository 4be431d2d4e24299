#pragma once

// Where to cut a loop's rows, so that few of its sources' blocks are read twice.

#include <functional>
#include <span>
#include <vector>

#include "ir/data/source.h"

namespace spotweld::runtime {

bool has_source(std::span<const ir::Vector> inputs);

/// The first row from `row` on that shares no block with the row before `row`, or else the length. `row` is
/// above 0.
std::int64_t next_cut(std::span<const ir::Vector> inputs, std::int64_t row);

/// `starts`, the first row of each task and then the length, with each moved on to a cut and those that then
/// coincide joined. It does not depend on the threads.
std::vector<std::int64_t> at_cuts(std::span<const ir::Vector> inputs, std::span<const std::int64_t> starts);
/// The same for what is read in another way.
std::vector<std::int64_t> at_cuts(const std::function<std::int64_t(std::int64_t)>& next,
                                  std::span<const std::int64_t> starts);

/// Of a chunk of vectors, the first row from `low` to `high` that starts at element `offset` or later, or
/// else `high`.
std::int64_t first_row_from(const ir::Chunk& vectors, std::int64_t offset, std::int64_t low,
                            std::int64_t high);

}  // namespace spotweld::runtime
