#include "runtime/cpu/morsels.h"

#include <algorithm>

#include "runtime/memory/spilling.h"

namespace spotweld::runtime::cpu {
namespace {

// A kernel asks whether to stop only in its inner loops, so the host does so between morsels.
constexpr std::int64_t kLongestMorsel = 1 << 22;

}  // namespace

Morsels::Morsels(const LoopReads& reads, Rows rows) : reads_(reads), row_(rows.first), end_(rows.end) {
  chunks_.reserve(reads.inputs.size());
  for (const ir::Vector& input : reads.inputs) {
    chunks_.push_back(input.chunk_at(rows.first));
    if (reads.reading) feeds_.emplace_back(input, rows.end, reads.memory, reads.reading);
  }
  for (const SlidingReads::Read& read : reads.sliding.reads())
    windows_.emplace_back(Window(read.widest), reads.sliding.reach(read, {rows.first, rows.end}).end);
}

void Morsels::read_up_to(std::int64_t end, Arguments& arguments) {
  end = row_ + std::min({end - row_, kLongestMorsel, reads_.sliding.morsel_rows()});
  for (std::size_t i = 0; i < chunks_.size(); ++i) {
    if (previous_ >= 0 && reads_.inputs[i].chunk_start(chunks_[i] + 1) == row_) ++chunks_[i];
    end = std::min(end, reads_.inputs[i].chunk_start(chunks_[i] + 1));
  }
  for (const Feed& feed : feeds_) end = std::min(end, feed.morsel_end(row_));
  read_ = {row_, end};
  fed_.clear();
  for (Feed& feed : feeds_) fed_.push_back(feed.read(row_, end));
  for (std::size_t i = 0; auto& [window, limit] : windows_) {
    const SlidingReads::Read& read = reads_.sliding.reads()[i++];
    const auto [first, last] = reads_.sliding.reach(read, {row_, end});
    // Later rows may step back, as those of a flipped image do.
    const std::int64_t lowest =
        std::clamp(reads_.sliding.reach(read, {row_, end_}).first, first - read.widest, first);
    // A vector's address follows its length.
    arguments.words[reads_.capture_words[read.capture] + 1] =
        window
            .over(read.scalars.column, {first == last ? first : lowest, last, std::max(last, limit)},
                  reads_.memory, reads_.reading)
            .address();
  }
  if (reads_.order == nullptr) return;
  reads_.order->add_moves(row_, end - row_, moves_);
  std::ranges::reverse(moves_);
}

void Morsels::add_next(Arguments& arguments, std::int64_t end, bool resumes) {
  if (moves_.empty()) read_up_to(end, arguments);
  std::int64_t index = reads_.first_index + row_;
  end = std::min(end, read_.end);
  if (!moves_.empty()) {
    const ir::Move move = moves_.back();
    index = move.to + row_ - move.from;
    end = std::min(end, move.from + move.count);
    if (end == move.from + move.count) moves_.pop_back();
  }
  arguments.add(ir::Scalar::of(index));
  length_word_ = arguments.words.size();
  arguments.add(ir::Scalar::of(end - row_));
  arguments.add(ir::Scalar::of(resumes));
  arguments.add(ir::Scalar::of(previous_ < 0));
  for (const ir::Chunk& chunk : fed_) arguments.add(chunk, row_ - read_.first, end - row_);
  for (std::size_t i = fed_.size(); i < chunks_.size(); ++i) {
    const ir::Vector& input = reads_.inputs[i];
    arguments.add(input.chunks()[chunks_[i]], row_ - input.chunk_start(chunks_[i]), end - row_);
  }
  previous_ = row_;
  row_ = end;
}

void Morsels::shorten(Arguments& arguments, std::int64_t end) {
  if (end >= row_ || reads_.reading || reads_.order != nullptr || !windows_.empty()) return;
  row_ = end;
  arguments.words[length_word_] = end - previous_;
}

void Morsels::release() const {
  for (std::size_t i = 0; i < chunks_.size(); ++i) {
    const std::int64_t start = reads_.inputs[i].chunk_start(chunks_[i]);
    evict(reads_.inputs[i].chunks()[chunks_[i]], previous_ - start, row_ - start);
  }
}

}  // namespace spotweld::runtime::cpu
