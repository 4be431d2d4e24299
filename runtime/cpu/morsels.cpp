#include "runtime/cpu/morsels.h"

#include <algorithm>

#include "runtime/memory/spilling.h"

namespace spotweld::runtime::cpu {
namespace {

// A kernel asks whether to stop only in its inner loops, so the host does so between morsels.
constexpr std::int64_t kLongestMorsel = 1 << 22;

}  // namespace

Morsels::Morsels(std::span<const ir::Vector> inputs, Rows rows, std::int64_t first_index,
                 const Memory& memory, const ir::RunTasks& reading)
    : inputs_(inputs), first_index_(first_index), row_(rows.first) {
  chunks_.reserve(inputs.size());
  for (const ir::Vector& input : inputs) {
    chunks_.push_back(input.chunk_at(rows.first));
    if (reading) feeds_.emplace_back(input, rows.end, memory, reading);
  }
}

void Morsels::add_next(Arguments& arguments, std::int64_t end, bool resumes) {
  const bool is_first = previous_ < 0;
  end = row_ + std::min(end - row_, kLongestMorsel);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (!is_first && inputs_[i].chunk_start(chunks_[i] + 1) == row_) ++chunks_[i];
    end = std::min(end, inputs_[i].chunk_start(chunks_[i] + 1));
  }
  for (const Feed& feed : feeds_) end = std::min(end, feed.morsel_end(row_));
  arguments.add(ir::Scalar::of(first_index_ + row_));
  arguments.add(ir::Scalar::of(end - row_));
  arguments.add(ir::Scalar::of(resumes));
  arguments.add(ir::Scalar::of(is_first));
  for (Feed& feed : feeds_) arguments.add(feed.read(row_, end), 0, end - row_);
  for (std::size_t i = feeds_.size(); i < inputs_.size(); ++i)
    arguments.add(inputs_[i].chunks()[chunks_[i]], row_ - inputs_[i].chunk_start(chunks_[i]), end - row_);
  previous_ = row_;
  row_ = end;
}

void Morsels::release() const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const std::int64_t start = inputs_[i].chunk_start(chunks_[i]);
    evict(inputs_[i].chunks()[chunks_[i]], previous_ - start, row_ - start);
  }
}

}  // namespace spotweld::runtime::cpu
