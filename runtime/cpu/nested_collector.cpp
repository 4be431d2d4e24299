// Vectors that are likely to be as long as the rows of an input, or as rows that the loop picks, as when a
// sparse matrix is mapped or selected from. Each block's output is copied, while it is in the cache, to where
// those lengths put it. So the result is held once, and needs no packing.

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/row_lengths.h"
#include "ir/core/build.h"
#include "ir/core/error.h"
#include "runtime/cpu/collectors.h"
#include "runtime/memory/nested_columns.h"
#include "runtime/memory/out_of_memory.h"

namespace spotweld::runtime::cpu {
namespace {

using namespace ir;

bool is_packed_in_memory(const Chunk& chunk) {
  return (chunk.form == Form::structs || (chunk.column.is_packed() && chunk.column.source == nullptr)) &&
         std::ranges::all_of(chunk.children, is_packed_in_memory);
}

/// A place in the result.
struct NestedPlace {
  std::int64_t vector = 0;
  std::int64_t element = 0;
};
/// Where the output of each row of a loop, and of the one after its last, is expected to start.
using Forecast = std::function<NestedPlace(std::int64_t)>;

Forecast forecast_like(const Vector& model) {
  std::vector<std::int64_t> before_chunk = {0};
  for (const Chunk& chunk : model.chunks())
    before_chunk.push_back(before_chunk.back() + peek_offset(chunk, chunk.length) - peek_offset(chunk, 0));
  return [=](std::int64_t row) -> NestedPlace {
    if (row == model.length()) return {row, before_chunk.back()};
    const std::size_t number = model.chunk_at(row);
    const Chunk& chunk = model.chunks()[number];
    return {row, before_chunk[number] + peek_offset(chunk, row - model.chunk_start(number)) -
                     peek_offset(chunk, 0)};
  };
}

// The running totals of `counts`. It takes the step's captures, a first row, a count, and those rows of the
// stored inputs.
Lambda forecasting_program(const compiler::LoopStep& step, const Expr& counts) {
  const For& loop = step.loop;
  const Expr first = variable("first", ScalarKind::i64);
  const Expr count = variable("count", ScalarKind::i64);
  Exprs parameters = step.captures.variables;
  parameters.insert(parameters.end(), {first, count});
  const auto add_row = [&](const Expr& b, const Expr& i, const Expr&) {
    std::vector<Binding> given = {{loop.index(), first + i}};
    for (std::size_t input = 0; input < loop.inputs.size(); ++input) {
      const auto* range = loop.inputs[input].as<Range>();
      if (range == nullptr) parameters.push_back(variable("input", loop.inputs[input].type()));
      given.push_back({loop.element(input), range != nullptr ? range->start + loop.index() * range->stride
                                                             : lookup(parameters.back(), i)});
    }
    return merge(b, let(given, counts));
  };
  const Expr totals = result(for_each(range(count), scanner(counts.type(), BinaryOp::add), add_row));
  return {parameters, totals};
}

// Nothing, unless the rows are long enough and many enough to repay a pass that finds their lengths.
Forecast forecast_of_picks(const compiler::LoopStep& step, const Type& merged, const Frame& frame, Rows rows,
                           const Resources& resources) {
  constexpr std::int64_t kFewestRowBytes = 256;
  constexpr std::int64_t kFewestPickedBytes = 4 << 20;
  const std::int64_t fewest_bytes = resources.executor.grain(kFewestPickedBytes);
  std::vector<Value> arguments;
  for (const Expr& value : step.captures.values) arguments.push_back(frame.values.at(value));
  const auto has_long_rows = [&](const Value& value) {
    if (!value.is_vector() || value.vector().length() == 0 || has_source(value.vector())) return false;
    const std::int64_t each = bytes_of(value) / value.vector().length();
    return each >= kFewestRowBytes && rows.size() > fewest_bytes / each;
  };
  if (std::ranges::none_of(arguments, has_long_rows)) return nullptr;
  const std::optional<Expr> counts = compiler::counts_of_picked_rows(step.loop, merged);
  if (!counts) return nullptr;
  arguments.insert(arguments.end(), {Scalar::of(rows.first), Scalar::of(rows.size())});
  for (const Vector& input : frame.stored_inputs(step))
    arguments.emplace_back(input.slice(rows.first, rows.size()));
  try {
    const Vector totals =
        resources.backend.run_helper(forecasting_program(step, *counts), arguments).vector();
    return [totals](std::int64_t row) {
      if (row == 0) return NestedPlace();
      const Value both = totals.at(row - 1);
      return NestedPlace{both.fields()[0].integer(), both.fields()[1].integer()};
    };
  } catch (const Error& error) {
    // The loop itself will say where it fails.
    if (!is_failure_of_program(error.code())) throw;
    return nullptr;
  }
}

class NestedCollector : public Collector {
 public:
  NestedCollector(Type element, Forecast forecast, std::int64_t rows, const Memory& memory)
      : element_(std::move(element)),
        forecast_(std::move(forecast)),
        end_(forecast_(rows)),
        memory_(memory),
        misfits_(memory, Spilling::never) {}

  [[nodiscard]] bool grows() const override { return true; }
  // Where the work counts only rows, the result's size tells better how many tasks it is worth.
  [[nodiscard]] std::int64_t most_tasks(std::int64_t work) const override {
    return work < end_.element ? std::min(work, bytes() / kTaskBytes + 1) : work;
  }
  [[nodiscard]] std::int64_t fewest_blocks() const override { return bytes() / kBlockBytes + 1; }
  [[nodiscard]] Value argument(Sweep /*sweep*/, const Block& /*block*/) const override {
    return Scalar::of(std::int64_t{0});
  }

  void consume(Rows rows, Value output) override {
    const Vector& vectors = output.vector();
    const Chunk& own = vectors.chunks()[0];
    const NestedPlace start = forecast_(rows.first);
    const NestedPlace end = forecast_(rows.end);
    if (vectors.length() == 0 && start.vector == end.vector) return;
    const std::int64_t room = end.element - start.element;
    const std::int64_t count = own.offset(own.length) - own.offset(0);
    const bool fits = vectors.chunks().size() == 1 && own.length == end.vector - start.vector &&
                      is_packed_in_memory(own) && count <= room;
    std::call_once(decided_, [&] {
      if (fits && count >= room - room / kSpareShare) allocate();
    });
    const bool is_placed = fits && result_;
    if (is_placed) {
      const auto copy = bytes() >= kUncachedBytes && !is_spilled(own) ? stream_elements : copy_elements;
      copy(own.children[0], own.offset(0), result_->children[0], start.element, count);
      copy_ends(own, *result_, start.vector, start.element - own.offset(0));
    }
    const Piece piece{start.vector, vectors.length(), start.element, count, is_placed};
    if (!is_placed) misfits_.consume(rows, std::move(output));
    const std::lock_guard lock(mutex_);
    pieces_.emplace(rows.first, piece);
  }

  Value finish() override {
    if (!result_) return misfits_.finish();
    close_gaps();
    if (std::ranges::all_of(pieces_, [](const auto& piece) { return piece.second.is_placed; }))
      return Vector(without_spare_room(*result_));
    const Vector misfits = misfits_.finish().vector();
    std::vector<Vector> parts;
    std::int64_t next = 0;
    for (const auto& [row, piece] : pieces_) {
      parts.push_back(piece.is_placed
                          ? Vector(result_->slice(piece.first, piece.length))
                          : misfits.slice(std::exchange(next, next + piece.length), piece.length));
    }
    return chain(parts);
  }

 private:
  static constexpr std::int64_t kBlockBytes = 1 << 20;
  static constexpr std::int64_t kTaskBytes = 1 << 18;
  static constexpr std::int64_t kUncachedBytes = 16 << 20;
  // The guess is given up if the first block leaves more than one part in so many of its room unused.
  static constexpr std::int64_t kSpareShare = 8;

  struct Piece {
    std::int64_t first;   ///< Where a block's vectors go in the result.
    std::int64_t length;  ///< How many it gave.
    std::int64_t start;   ///< Of their elements in the result.
    std::int64_t count;
    bool is_placed;
  };

  [[nodiscard]] std::int64_t bytes() const { return element_count(end_.element, flat_size(element_)); }

  // With no room for it and for a task beside it, the outputs are appended, and so can spill on their way.
  void allocate() {
    try {
      result_ = nested_columns(memory_, element_, end_.vector, end_.element, Spilling::never);
      if (memory_.available() < 2 * memory_.task_budget()) result_.reset();
    } catch (const OutOfMemory&) {
      result_.reset();
    }
  }

  // Some rows may have come out shorter.
  void close_gaps() {
    std::int64_t end = 0;
    for (const auto& [row, piece] : pieces_) {
      if (!piece.is_placed) continue;
      write_offset(*result_, piece.first, end);
      if (piece.start != end) {
        copy_elements(result_->children[0], piece.start, result_->children[0], end, piece.count);
        copy_ends(result_->slice(piece.first, piece.length), *result_, piece.first, end - piece.start);
      }
      end += piece.count;
    }
  }

  Type element_;
  Forecast forecast_;
  NestedPlace end_;
  const Memory& memory_;
  std::once_flag decided_;
  std::optional<Chunk> result_;
  AppendSink misfits_;
  std::mutex mutex_;
  std::map<std::int64_t, Piece> pieces_;  ///< By their first rows.
};

}  // namespace

std::unique_ptr<Collector> make_nested_collector(const compiler::LoopStep& step,
                                                 const compiler::Target& target, const Frame& frame,
                                                 Rows rows, const Resources& resources) {
  // Packing less costs nothing that matters.
  constexpr std::int64_t kFewestBytes = 1 << 20;
  if (target.strategy != compiler::Strategy::append || target.builder.kind != BuilderKind::append ||
      frame.destination_of(target).spilling != Spilling::never)
    return nullptr;
  const Type& merged = target.builder.value;
  if (!merged.is_vector() || !is_flat(merged.element())) return nullptr;
  const std::vector<Vector> inputs = frame.stored_inputs(step);
  const std::int64_t fewest = resources.executor.grain(kFewestBytes);
  const std::optional<Expr> model = bytes_of(Value::Fields(inputs.begin(), inputs.end())) >= fewest
                                        ? compiler::input_with_like_rows(step.loop, merged)
                                        : std::nullopt;
  Forecast forecast = model ? forecast_like(frame.values.at(*model).vector().slice(rows.first, rows.size()))
                            : forecast_of_picks(step, merged, frame, rows, resources);
  if (!forecast) return nullptr;
  return std::make_unique<NestedCollector>(merged.element(), std::move(forecast), rows.size(),
                                           resources.memory);
}

}  // namespace spotweld::runtime::cpu
