// What a loop asks of memory for its later iterations. A gather waits for its slowest lane, and little else
// runs meanwhile.

#include <algorithm>
#include <vector>

#include "compiler/analysis/lanes.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/prefetch_analysis.h"
#include "compiler/analysis/sizes.h"
#include "compiler/kernel/lowering/dictionary.h"
#include "compiler/kernel/lowering/expressions.h"
#include "compiler/kernel/lowering/prefetch.h"
#include "compiler/kernel/lowering/sink.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler::kernel {
namespace {

using ir::Expr;

// In iterations: for a loop's own inputs, for the tables that it looks into, and for the ranges of a table
// that its inner loops read.
constexpr std::int64_t kInputsAhead = 384;
constexpr std::int64_t kTablesAhead = 96;
constexpr std::int64_t kRangesAhead = 4;
constexpr std::int64_t kRowsAhead = 2;
// In elements. The CPU sees by itself that a longer row goes on.
constexpr std::int64_t kRowPrefix = 512;
constexpr std::int64_t kElementsOfLine = 16;

Operand all_exist(Code& code, Operand rows, Operand count) {
  return code.less(code.add(code.compute(Opcode::first_lane, rows.kind, {rows}), integer(kMaxLanes)), count);
}

// The lookups of rows of numbers that `expr` always makes. What a branch guards may be seldom read.
void add_row_lookups(const Expr& expr, std::vector<const ir::Lookup*>& lookups) {
  const Type& type = expr.type();
  if (expr.as<ir::Lookup>() != nullptr && type.is_vector() && ir::is_flat(type.element()) &&
      !holds_only_bytes(type))
    lookups.push_back(expr.as<ir::Lookup>());
  for_each_part(
      expr.data().node, [&](const Expr& operand) { add_row_lookups(operand, lookups); },
      [](const ir::Lambda& /*guarded*/) {});
}

}  // namespace

void ExpressionLowering::look_ahead(const Iteration& now, const std::vector<Item*>& builders) {
  if (!code_.in_lanes()) return;
  prefetch_inputs(now);
  if (!now.span.is_outermost) prefetch_ranges(now);
  // A run walks its tables in order, or nearly.
  if (cuts_.empty()) prefetch_tables(now, builders);
}

void ExpressionLowering::prefetch_inputs(const Iteration& now) {
  for (std::size_t i = 0; i < now.sources.size(); ++i) {
    // A slice beside a range is a row of an array, which the next row follows.
    const bool is_row = counts_from_zero(now.loop.inputs[0]) && now.loop.inputs[i].as<ir::Slice>() != nullptr;
    if (const auto& storage = now.sources[i].storage; storage && (now.span.is_outermost || is_row))
      prefetch_element(code_, *storage, code_.add(now.i, integer(kInputsAhead)));
  }
}

void ExpressionLowering::prefetch_tables(const Iteration& now, const std::vector<Item*>& builders) {
  const ir::For& loop = now.loop;
  // An inner loop that only counts walks its tables in order, or nearly.
  if (!now.span.is_outermost && std::ranges::all_of(loop.inputs, counts_from_zero)) return;
  const PrefetchAnalysis analysis(loop);
  const Operand ahead = code_.add(now.i, integer(kTablesAhead));
  const auto later = [&](const Expr& prefetch_operand) {
    bind_elements({loop, now.sources, now.span, ahead});
    return lower(prefetch_operand);
  };
  const auto ask = [&](const Expr& expr) {
    if (const auto* probe = expr.as<ir::Find>(); probe != nullptr && analysis.is_outside(probe->dictionary)) {
      if (const auto key = analysis.prefetch_operand(probe->key))
        prefetch_key(code_, lower(probe->dictionary), [&] { return later(*key); });
    }
    if (const auto* lookup = expr.as<ir::Lookup>();
        lookup != nullptr && analysis.is_outside(lookup->vector)) {
      if (const auto index = analysis.prefetch_operand(lookup->index))
        prefetch_scattered(code_, lower(lookup->vector), [&] { return later(*index).operand; });
    }
  };
  code_.branch(all_exist(code_, ahead, now.span.count), [&] {
    for_each_node(loop.body.body, ask);
    auto builder = builders.begin();
    for (const Merges& merges : count_merges(loop)) {
      Sink& sink = *(*builder++)->sink;
      if (merges.sites != 1 || !ir::as_builder(merges.site->type())->is_keyed()) continue;
      const Expr& pair = merges.site->as<ir::Merge>()->value;
      const auto* written = pair.as<ir::MakeStruct>();
      if (const auto key = analysis.prefetch_operand(written != nullptr ? written->values[0] : pair[0]))
        sink.prefetch(code_, [&] { return later(*key); });
    }
  });
}

void ExpressionLowering::prefetch_rows(const Iteration& now) {
  std::vector<const ir::Lookup*> lookups;
  add_row_lookups(now.loop.body.body, lookups);
  for (const ir::Lookup* lookup : lookups) {
    const PrefetchAnalysis analysis(now.loop);
    const auto index = analysis.prefetch_operand(lookup->index);
    if (!index || !analysis.is_outside(lookup->vector)) continue;
    const Operand last = code_.subtract(now.span.count, integer(1));
    bind_elements({now.loop, now.sources, now.span,
                   code_.binary(ir::BinaryOp::min, code_.add(now.i, integer(kRowsAhead)), last)});
    const Item rows = lower(lookup->vector);
    const Operand at = lower(*index).operand;
    code_.branch(code_.within(at, rows.length()), [&] {
      const Item row = load_element(code_, rows.storage, at);
      const Operand prefix = code_.binary(ir::BinaryOp::min, row.length(), integer(kRowPrefix));
      const Operand lines = code_.binary(
          ir::BinaryOp::divide, code_.add(prefix, integer(kElementsOfLine - 1)), integer(kElementsOfLine));
      // From the columns' own addresses, since a prefetch at one that nothing else uses is removed.
      const Operand begin = load_offset(code_, rows.storage, at);
      code_.serial_for(lines, [&](Operand line) {
        prefetch_element(code_, rows.storage.children[0],
                         code_.add(begin, code_.multiply(line, integer(kElementsOfLine))));
      });
    });
  }
}

void ExpressionLowering::prefetch_ranges(const Iteration& inner) {
  if (enclosing_ == nullptr || !std::ranges::all_of(inner.loop.inputs, counts_from_zero)) return;
  const Iteration& outer = *enclosing_;
  const PrefetchAnalysis analysis(outer.loop, &inner.loop);
  const auto reads_element_of = [](const Expr& index, const ir::For& loop, std::size_t first) {
    return std::ranges::any_of(std::span(loop.body.parameters).subspan(first),
                               [&](const Expr& parameter) { return mentions(index, parameter); });
  };
  std::vector<ir::Lookup> lookups;
  for_each_node(inner.loop.body.body, [&](const Expr& expr) {
    const auto* lookup = expr.as<ir::Lookup>();
    if (lookup == nullptr || !analysis.is_outside(lookup->vector)) return;
    const auto index = analysis.prefetch_operand(lookup->index);
    if (index && reads_element_of(*index, outer.loop, 2) && reads_element_of(*index, inner.loop, 1))
      lookups.push_back({lookup->vector, *index});
  });
  if (lookups.empty()) return;

  ExpressionLowering later = *this;
  const Operand last = code_.subtract(outer.span.count, integer(1));
  later.bind_elements({outer.loop, outer.sources, outer.span,
                       code_.binary(ir::BinaryOp::min, code_.add(outer.i, integer(kRangesAhead)), last)});
  later.bind_elements(inner);
  for (const ir::Lookup& lookup : lookups)
    prefetch_element(code_, later.lower(lookup.vector).storage, later.lower(lookup.index).operand);
}

}  // namespace spotweld::compiler::kernel
