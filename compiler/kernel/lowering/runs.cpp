// Lowering a loop as a series of runs, each of which is a lane loop. See compiler/analysis/runs.h.

#include "compiler/analysis/runs.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "compiler/kernel/lowering/expressions.h"
#include "compiler/kernel/lowering/sink.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::BinaryOp;

/// The values that a loop's fixed and stepping nodes have in the first iteration of a run. Nothing here
/// fails, so it may come before the conditions that guard those nodes.
class RunStart {
 public:
  RunStart(Code& code, ExpressionLowering& outside, const Runs& runs, const ir::Expr& index, Operand first)
      : code_(code), outside_(outside), runs_(runs), values_{{index, first}} {}

  Operand value_of(const ir::Expr& node) {
    if (const auto known = values_.find(node); known != values_.end()) return known->second;
    if (const ir::Expr* value = runs_.definition(node)) return value_of(*value);
    const auto* binary = node.as<ir::Binary>();
    if (binary == nullptr) return outside_.lower(node).operand;
    const Operand left = value_of(binary->left);
    return values_[node] = code_.binary(binary->op, left, value_of(binary->right));
  }

  /// For how many more iterations `cut` goes on as it has begun, as a u64.
  Operand steps_within(const ir::Binary& cut) {
    const Operand x = value_of(cut.left);
    const Operand y = value_of(cut.right);
    const Operand to_wrap = code_.subtract(integer(std::numeric_limits<std::int64_t>::max()), x);
    if (is_division(cut.op)) {
      const Operand to_next =
          code_.subtract(code_.subtract(y, integer(1)), code_.binary(BinaryOp::remainder, x, y));
      const Operand is_plain = code_.both(code_.less(integer(-1), x), code_.less(integer(0), y));
      return code_.cast(ScalarKind::u64,
                        code_.select(is_plain, code_.binary(BinaryOp::min, to_next, to_wrap), integer(0)));
    }
    const bool turns_at_bound = cut.op == BinaryOp::less || cut.op == BinaryOp::greater_equal;
    const Operand to_turn = code_.subtract(code_.subtract(y, x), integer(turns_at_bound ? 1 : 0));
    const Operand will_turn = code_.binary(turns_at_bound ? BinaryOp::less : BinaryOp::less_equal, x, y);
    return code_.cast(ScalarKind::u64, code_.select(will_turn, to_turn, to_wrap));
  }

 private:
  Code& code_;
  ExpressionLowering& outside_;
  const Runs& runs_;
  ir::ExprMap<Operand> values_;
};

/// Totals a run's values in lanes, for a vecmerger whose key is the same throughout.
class RunTotal : public Sink {
 public:
  RunTotal(Code& code, ir::BuilderType builder, SinkPointer target, Operand key)
      : target_(std::move(target)), key_(key) {
    builder.kind = ir::BuilderKind::reduce;
    total_ = make_sink(code, builder, {});
  }

  void merge(Code& code, const Item& value) override { total_->merge(code, value.fields[1]); }
  void enter_lanes(Code& code, std::optional<Operand> length) override { total_->enter_lanes(code, length); }
  void leave_lanes(Code& code) override { total_->leave_lanes(code); }
  [[nodiscard]] bool is_ordered() const override { return false; }

  void flush(Code& code) const {
    Item pair;
    pair.fields = {Item::scalar(key_), total_->result(code)};
    target_->merge(code, pair);
  }

 private:
  SinkPointer target_;
  Operand key_;
  SinkPointer total_;
};

// A tile's columns are then whole cache lines, and its rows whole pages of the TLB's few.
constexpr std::int64_t kTileRows = 32;
constexpr std::int64_t kTileColumns = 64;

/// Calls `visit` with the start and the end of each row of each tile, as far as it lies from `first` to
/// `end`.
void for_each_tile_row(Code& code, Operand first, Operand end, Operand width,
                       const std::function<void(Operand, Operand)>& visit) {
  const auto least = [&](Operand x, Operand y) { return code.binary(BinaryOp::min, x, y); };
  const auto parts = [&](Operand extent, Operand each) {
    return code.add(code.binary(BinaryOp::divide, code.subtract(extent, integer(1)), each), integer(1));
  };
  const Operand top = code.binary(BinaryOp::divide, first, width);
  const Operand rows = code.subtract(parts(end, width), top);
  const Operand panels = parts(width, integer(kTileColumns));
  code.serial_for(parts(rows, integer(kTileRows)), [&](Operand band) {
    const Operand above = code.multiply(band, integer(kTileRows));
    code.serial_for(panels, [&](Operand panel) {
      const Operand left = code.multiply(panel, integer(kTileColumns));
      const Operand count = least(code.subtract(width, left), integer(kTileColumns));
      code.serial_for(least(code.subtract(rows, above), integer(kTileRows)), [&](Operand row) {
        const Operand start = code.add(code.multiply(code.add(code.add(top, above), row), width), left);
        visit(code.binary(BinaryOp::max, start, first), least(code.add(start, count), end));
      });
    });
  });
}

}  // namespace

void ExpressionLowering::run_in_runs(const ir::For& loop, const Runs& runs,
                                     const std::vector<LoopInput>& sources, const Span& span,
                                     const Item& builder) {
  const std::vector<ir::BuilderType> types = ir::builders_in(loop.builder.type());
  const Local done = code_.declare(integer(0));
  Operand end = span.count;
  const auto one_run = [&] {
    const Operand first = code_.read(done);
    RunStart start(code_, *this, runs, loop.index(), code_.add(span.first, first));
    Operand steps = code_.cast(ScalarKind::u64, code_.subtract(code_.subtract(end, first), integer(1)));
    for (const ir::Expr& cut : runs.cuts()) {
      steps = code_.binary(BinaryOp::min, steps, start.steps_within(*cut.as<ir::Binary>()));
      cuts_.insert_or_assign(cut, start.value_of(cut));
    }
    const Operand count = code_.add(code_.cast(ScalarKind::i64, steps), integer(1));
    Item own = builder;
    std::vector<std::shared_ptr<RunTotal>> totals;
    for (std::size_t i = 0; Item * leaf : leaves(own)) {
      if (const std::optional<ir::Expr>& key = runs.fixed_key(i))
        leaf->sink = totals.emplace_back(
            std::make_shared<RunTotal>(code_, types[i], leaf->sink, start.value_of(*key)));
      ++i;
    }
    std::vector<LoopInput> moved = sources;
    for (LoopInput& source : moved) {
      if (source.storage) source.storage = advance(code_, *source.storage, first);
    }
    run_in_lanes(loop, moved, {code_.add(span.first, first), count, true, span.has_positions}, own, &runs);
    for (const auto& total : totals) total->flush(code_);
    code_.assign(done, code_.add(first, count));
    return code_.less(code_.read(done), end);
  };
  const auto all_runs = [&] {
    code_.branch(code_.less(code_.read(done), end), [&] { code_.repeat(one_run); });
  };
  Item builders = builder;
  std::vector<std::pair<const Buffer*, Operand>> outputs;
  for (const Item* leaf : leaves(builders)) {
    if (const Buffer* buffer = leaf->sink->buffer()) outputs.emplace_back(buffer, buffer->length(code_));
  }
  if (runs.tiled_row() &&
      std::ranges::all_of(outputs, [](const auto& output) { return output.first->can_seek(); })) {
    const auto seek = [&](Operand i) {
      for (const auto& [buffer, start] : outputs) buffer->seek(code_, code_.add(start, i));
    };
    // A row that is longer than the loop's rows so far would only add empty tiles.
    const Operand last = code_.add(span.first, span.count);
    const Operand width = code_.binary(
        BinaryOp::max, code_.binary(BinaryOp::min, lower(*runs.tiled_row()).operand, last), integer(1));
    for_each_tile_row(code_, span.first, last, width, [&](Operand from, Operand to) {
      code_.assign(done, code_.subtract(from, span.first));
      end = code_.subtract(to, span.first);
      seek(code_.read(done));
      all_runs();
    });
    seek(span.count);
  } else {
    all_runs();
  }
  cuts_.clear();
}

}  // namespace spotweld::compiler::kernel
