// Vectors that are likely to be as long as the rows of an input, as when a sparse matrix is mapped. Each
// block's output is copied, while it is in the cache, to where the input's offsets put it. So the result is
// held once, and needs no packing.

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/row_lengths.h"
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

class NestedCollector : public Collector {
 public:
  NestedCollector(Type element, Vector model, const Memory& memory)
      : element_(std::move(element)),
        model_(std::move(model)),
        memory_(memory),
        misfits_(memory, Spilling::never) {
    for (const Chunk& chunk : model_.chunks())
      before_chunk_.push_back(before_chunk_.back() + peek_offset(chunk, chunk.length) -
                              peek_offset(chunk, 0));
  }

  [[nodiscard]] bool grows() const override { return true; }
  [[nodiscard]] std::int64_t fewest_blocks() const override { return bytes() / kBlockBytes + 1; }
  [[nodiscard]] Value argument(Sweep /*sweep*/, const Block& /*block*/) const override {
    return Scalar::of(std::int64_t{0});
  }

  void consume(Rows rows, Value output) override {
    const Vector& vectors = output.vector();
    const Chunk& own = vectors.chunks()[0];
    const std::int64_t start = elements_before(rows.first);
    const std::int64_t room = elements_before(rows.end) - start;
    const std::int64_t count = own.offset(own.length) - own.offset(0);
    const bool fits = vectors.chunks().size() == 1 && own.length == rows.size() && is_packed_in_memory(own) &&
                      count <= room;
    std::call_once(decided_, [&] {
      if (fits && count >= room - room / kSpareShare) allocate();
    });
    const bool is_placed = fits && result_;
    if (is_placed) {
      copy_elements(own.children[0], own.offset(0), result_->children[0], start, count);
      copy_ends(own, *result_, rows.first, start - own.offset(0));
    }
    const Piece piece{vectors.length(), start, count, is_placed};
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
    for (const auto& [first, piece] : pieces_) {
      parts.push_back(piece.is_placed
                          ? Vector(result_->slice(first, piece.length))
                          : misfits.slice(std::exchange(next, next + piece.length), piece.length));
    }
    return chain(parts);
  }

 private:
  static constexpr std::int64_t kBlockBytes = 1 << 20;
  // The guess is given up if the first block leaves more than one part in so many of its room unused.
  static constexpr std::int64_t kSpareShare = 8;

  struct Piece {
    std::int64_t length;  ///< How many vectors a block gave.
    std::int64_t start;   ///< Of their elements in the result.
    std::int64_t count;
    bool is_placed;
  };

  [[nodiscard]] std::int64_t bytes() const {
    return element_count(before_chunk_.back(), flat_size(element_));
  }

  [[nodiscard]] std::int64_t elements_before(std::int64_t row) const {
    if (row == model_.length()) return before_chunk_.back();
    const std::size_t number = model_.chunk_at(row);
    const Chunk& chunk = model_.chunks()[number];
    return before_chunk_[number] + peek_offset(chunk, row - model_.chunk_start(number)) -
           peek_offset(chunk, 0);
  }

  // With no room for it and for a task beside it, the outputs are appended, and so can spill on their way.
  void allocate() {
    try {
      result_ = nested_columns(memory_, element_, model_.length(), before_chunk_.back(), Spilling::never);
      if (memory_.available() < 2 * memory_.task_budget()) result_.reset();
    } catch (const OutOfMemory&) {
      result_.reset();
    }
  }

  // Some rows may have come out shorter.
  void close_gaps() {
    std::int64_t end = 0;
    for (const auto& [first, piece] : pieces_) {
      if (!piece.is_placed) continue;
      write_offset(*result_, first, end);
      if (piece.start != end) {
        copy_elements(result_->children[0], piece.start, result_->children[0], end, piece.count);
        copy_ends(result_->slice(first, piece.length), *result_, first, end - piece.start);
      }
      end += piece.count;
    }
  }

  Type element_;
  Vector model_;
  const Memory& memory_;
  std::vector<std::int64_t> before_chunk_ = {0};  ///< Of the model, in elements.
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
  if (bytes_of(Value::Fields(inputs.begin(), inputs.end())) < resources.executor.grain(kFewestBytes))
    return nullptr;
  const std::optional<Expr> model = compiler::input_with_like_rows(step.loop, merged);
  if (!model) return nullptr;
  return std::make_unique<NestedCollector>(
      merged.element(), frame.values.at(*model).vector().slice(rows.first, rows.size()), resources.memory);
}

}  // namespace spotweld::runtime::cpu
