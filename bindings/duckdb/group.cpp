#include "bindings/duckdb/group.h"

#include <algorithm>

namespace spotweld::duckdb {

void Group::begin(Compiled& program) {
  const std::vector<std::uint64_t>& empty = program.empty_totals();
  if (empty.empty()) words_[0] = std::bit_cast<std::uint64_t>(new AggregateState(program.program()));
  if (empty.size() > words_.size()) words_[0] = std::bit_cast<std::uint64_t>(new std::uint64_t[empty.size()]);
  compiled_ = &program;
  if (!empty.empty()) std::ranges::copy(empty, totals());
}

void Group::end() {
  const std::size_t words = compiled_->empty_totals().size();
  if (words == 0) delete outside<AggregateState>();
  if (words > words_.size()) delete[] outside<std::uint64_t>();
  compiled_ = nullptr;
}

}  // namespace spotweld::duckdb
