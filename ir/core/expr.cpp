#include "ir/core/expr.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/core/typing.h"

namespace spotweld::ir {
namespace {

// Deleting a node releases its children. They queue here instead of nesting, so a chain of any length
// takes constant stack.
void destroy(const ExprData* data) {
  thread_local const ExprData* queue = nullptr;
  thread_local bool draining = false;
  data->next_dead = std::exchange(queue, data);
  if (std::exchange(draining, true)) return;
  while (queue != nullptr) delete std::exchange(queue, queue->next_dead);
  draining = false;
}

template <class... Ts>
bool is_any_of(const Node& node) {
  return (std::holds_alternative<Ts>(node) || ...);
}

bool may_divide_by_zero(const Node& node) {
  const auto* binary = std::get_if<Binary>(&node);
  if (binary == nullptr || !is_division(binary->op) || is_float(binary->right.type().scalar())) return false;
  const auto* divisor = binary->right.as<Literal>();
  return divisor == nullptr || divisor->value.bits == 0;
}

bool checks_bounds(const Node& node) {
  if (const auto* loop = std::get_if<For>(&node)) return loop->inputs.size() > 1;
  const auto* merge = std::get_if<Merge>(&node);
  const auto* fresh = std::get_if<NewBuilder>(&node);
  if (merge == nullptr && fresh == nullptr)
    return is_any_of<Lookup, Slice, Zip, WithValues, Segments, Range, Index, MatMul>(node);
  const BuilderKind kind = as_builder(merge != nullptr ? merge->builder.type() : fresh->type)->kind;
  return kind == BuilderKind::indexed || kind == BuilderKind::partition;
}

bool may_overflow(const Node& node) {
  const auto* result = std::get_if<Result>(&node);
  return result != nullptr &&
         std::ranges::any_of(builders_in(result->builder.type()), [](const BuilderType& one) {
           const CustomCombiner* custom = one.combiner.custom.get();
           return custom != nullptr && custom->finish && traits(custom->finish->body).may_fail;
         });
}

}  // namespace

Traits own_traits(const Node& node) {
  const auto* check = std::get_if<Check>(&node);
  const auto* bytewise = std::get_if<Bytewise>(&node);
  return {.may_fail = is_any_of<Check, Iterate, Extern>(node) || checks_bounds(node) ||
                      may_divide_by_zero(node) || may_overflow(node),
          .has_check = check != nullptr && !check->is_droppable,
          .has_loop = is_any_of<For, Iterate, Sort, Segments, Tabulate, MatMul>(node) ||
                      (bytewise != nullptr && bytewise->op == ByteOp::find)};
}

Expr make(Node node) {
  static std::atomic<std::uint64_t> made = 0;
  Type type = infer_type(node);
  Traits traits = own_traits(node);
  std::uint32_t height = 0;
  std::size_t hash = node.index();
  if (const auto* literal = std::get_if<Literal>(&node)) hash += literal->value.bits * 31;
  if (const auto* part = std::get_if<GetField>(&node)) hash += part->index * 31;
  for_each_child(node, [&](const Expr& child) {
    traits.may_fail |= child.data().traits.may_fail;
    traits.has_check |= child.data().traits.has_check;
    traits.has_loop |= child.data().traits.has_loop;
    height = std::max(height, child.data().height + 1);
    hash = hash * 1'000'003 + child.data().shape_hash;
  });
  return Expr({new ExprData{std::move(node), std::move(type), traits, height, hash, ++made}, destroy});
}

Expr Expr::operator[](std::size_t index) const { return make(GetField{*this, index}); }

}  // namespace spotweld::ir
