#include "runtime/pipeline/sink.h"

#include <span>
#include <utility>

#include "ir/interpreter/combine.h"

namespace spotweld::runtime {
namespace {

ir::Value combine_tree(const ir::BuilderType& builder, std::span<const ir::Value> totals) {
  if (totals.size() == 1) return totals[0];
  const std::size_t half = totals.size() / 2;
  return combine(builder, combine_tree(builder, totals.first(half)),
                 combine_tree(builder, totals.subspan(half)));
}

template <class T>
std::vector<T> in_order(std::map<std::int64_t, T> by_row) {
  std::vector<T> ordered;
  ordered.reserve(by_row.size());
  for (auto& [row, value] : by_row) ordered.push_back(std::move(value));
  return ordered;
}

}  // namespace

void ReduceSink::consume(Rows rows, ir::Value output) {
  const std::lock_guard lock(mutex_);
  totals_.emplace(rows.first, std::move(output));
}

ir::Value ReduceSink::finish() { return combine_tree(builder_, in_order(std::move(totals_))); }

void AppendSink::consume(Rows rows, ir::Value output) {
  const std::int64_t bytes = bytes_ += bytes_of(output);
  const bool is_result = spilling_ == Spilling::never;
  if (is_result && bytes > memory_.limit()) memory_.refuse(bytes);
  {
    const std::lock_guard lock(mutex_);
    in_memory_.push_back(&parts_.emplace(rows.first, output.vector()).first->second);
  }
  if (memory_.is_short_of(0) && (!is_result || bytes > memory_.limit() / 4)) is_spilling_ = true;
  if (is_spilling_) spill();
}

void AppendSink::spill() {
  for (std::unique_lock lock(mutex_); !in_memory_.empty(); lock.lock()) {
    ir::Vector& part = *in_memory_.back();
    in_memory_.pop_back();
    lock.unlock();
    part = spilled(part, memory_);
  }
}

ir::Value AppendSink::finish() { return ir::chain(in_order(std::move(parts_))); }

std::unique_ptr<Sink> make_sink(const compiler::Target& target, const Memory& memory, Spilling spilling) {
  if (target.strategy == compiler::Strategy::reduce) return std::make_unique<ReduceSink>(target.builder);
  return std::make_unique<AppendSink>(memory, spilling);
}

}  // namespace spotweld::runtime
