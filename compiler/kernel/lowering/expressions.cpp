#include "compiler/kernel/lowering/expressions.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/analysis/built_vectors.h"
#include "compiler/analysis/merges.h"
#include "compiler/analysis/requirements.h"
#include "compiler/analysis/sort_key.h"
#include "compiler/kernel/lowering/bytes.h"
#include "compiler/kernel/lowering/control.h"
#include "compiler/kernel/lowering/dictionary.h"
#include "compiler/kernel/lowering/foreign.h"
#include "compiler/kernel/lowering/key.h"
#include "compiler/kernel/lowering/sink.h"
#include "compiler/kernel/lowering/sort.h"
#include "compiler/lowering/lower_arrays.h"
#include "ir/core/build.h"
#include "ir/core/checkpoints.h"
#include "ir/core/error.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler::kernel {

using ir::BinaryOp;
using ir::Expr;

class ExpressionLowering::NodeLowering {
 public:
  NodeLowering(ExpressionLowering& owner, const Expr& expr)
      : owner_(owner), code_(owner.code_), expr_(expr) {}

  Item operator()(const ir::Literal& node) const { return Item::scalar(constant(node.value)); }
  Item operator()(const ir::Variable& /*node*/) const { return owner_.items_.at(expr_); }
  Item operator()(const ir::Input& /*node*/) const { internal_error("data in a kernel's code"); }
  Item operator()(const ir::Range& /*node*/) const { internal_error("a range outside a loop"); }
  Item operator()(const ir::Tabulate& /*node*/) const { internal_error("axes in a kernel's code"); }
  Item operator()(const ir::Index& /*node*/) const { internal_error("axes in a kernel's code"); }
  Item operator()(const ir::MatMul& node) const { return lower(lower_product(node)); }
  Item operator()(const ir::Unary& node) const {
    return Item::scalar(code_.unary(node.op, scalar(node.operand)));
  }
  Item operator()(const ir::Cast& node) const {
    return Item::scalar(code_.cast(node.kind, scalar(node.operand)));
  }
  Item operator()(const ir::Bitcast& node) const {
    return Item::scalar(code_.compute(Opcode::bitcast, node.kind, {scalar(node.operand)}));
  }
  Item operator()(const ir::As& /*node*/) const { internal_error("a label in a kernel's code"); }
  Item operator()(const ir::Hash& node) const { return Item::scalar(Key(code_, lower(node.key)).hash()); }
  Item operator()(const ir::GetField& node) const {
    if (const Item* whole = bound_item(node.structure)) return whole->fields[node.index];
    return std::move(lower(node.structure).fields[node.index]);
  }
  Item operator()(const ir::Length& node) const { return Item::scalar(lower(node.vector).length()); }
  Item operator()(const ir::Entries& node) const {
    return std::move(lower(node.dictionary).fields[ir::kEntries]);
  }

  Item operator()(const ir::Bytewise& node) const {
    const std::vector<Item> bytes = (*this)(ir::MakeStruct{node.operands}).fields;
    if (node.op == ir::ByteOp::first_word) return Item::scalar(word_at(code_, bytes[0], integer(0)));
    const auto work = node.op == ir::ByteOp::same      ? same_bytes
                      : node.op == ir::ByteOp::compare ? compare_bytes
                                                       : find_bytes;
    return Item::scalar(work(code_, bytes[0], bytes[1]));
  }

  Item operator()(const ir::Let& node) const {
    for (const auto& [variable, value] : node.bindings) owner_.bind(variable, lower(value));
    return lower(node.body);
  }

  Item operator()(const ir::Binary& node) const {
    const Operand left = scalar(node.left);
    const Operand right = scalar(node.right);
    if (is_division(node.op) && is_integer(right.kind)) {
      code_.require(code_.binary(BinaryOp::not_equal, right, constant({right.kind, 0})),
                    ir::failures::division(), {});
    }
    const auto cut = owner_.cuts_.find(expr_);
    if (cut == owner_.cuts_.end()) return Item::scalar(code_.binary(node.op, left, right));
    return Item::scalar(node.op == BinaryOp::remainder ? code_.add(cut->second, owner_.step_) : cut->second);
  }

  Item operator()(const ir::If& node) const {
    return choose(
        code_, scalar(node.condition), [&] { return lower(node.on_true.body); },
        [&] { return lower(node.on_false.body); });
  }

  Item operator()(const ir::Check& node) const {
    const Operand condition = scalar(node.condition);
    Item value = lower(node.value);
    const Operands details = scalars((*this)(ir::MakeStruct{node.details}));
    if (owner_.runs_checks_) code_.require(condition, node.failure, details);
    return value;
  }

  Item operator()(const ir::Iterate& node) const {
    return iterate(code_, lower(node.initial), [&](const Item& state) {
      owner_.bind(node.step.parameters[0], state);
      Item next;
      const auto step = [&] { next = lower(node.step.body); };
      // A flat state can keep nothing that its step has allocated.
      ir::is_flat(expr_.type()) && !ir::holds_builder(expr_.type()) ? code_.with_arena(step) : step();
      return std::pair(next.fields[0], next.fields[1].operand);
    });
  }

  Item operator()(const ir::MakeStruct& node) const {
    Item structure;
    for (const Expr& value : node.values) structure.fields.push_back(lower(value));
    return structure;
  }

  Item operator()(const ir::MakeVector& node) const {
    const Buffer buffer(code_, expr_.type().element());
    for (const Expr& value : node.values) buffer.append(code_, lower(value));
    return buffer.view(code_);
  }

  Item operator()(const ir::Lookup& node) const {
    const Item vector = lower(node.vector);
    const Operand index = scalar(node.index);
    // A proof may rest on a check that this kernel skips.
    if (node.is_proved && owner_.runs_checks_) return load_element(code_, vector.storage, index);
    const bool is_kept = may_ignore_index(vector.storage);
    return load_element(code_, vector.storage,
                        code_.bounded(index, vector.length(), ir::failures::lookup(), is_kept));
  }

  Item operator()(const ir::WithValues& node) const {
    const Expr dictionary = named(node.dictionary);
    const Expr values = named(node.values);
    require(common_length({named(entries(dictionary)), values}));
    Item replaced = lower(dictionary);
    replaced.fields[ir::kEntries].storage.children[1] = lower(values).storage;
    return replaced;
  }

  Item operator()(const ir::Extern& node) const {
    return call_foreign(code_, node, (*this)(ir::MakeStruct{node.arguments}).fields);
  }

  Item operator()(const ir::Slice& node) const {
    const Item vector = lower(node.vector);
    const Operand start = scalar(node.start);
    const Operand size = scalar(node.size);
    const Operand starts_inside = code_.within(start, code_.add(vector.length(), integer(1)));
    code_.require(code_.both(starts_inside, code_.less(integer(-1), size)), ir::failures::slice(),
                  {start, size, vector.length()});
    const Operand length = code_.binary(BinaryOp::min, size, code_.subtract(vector.length(), start));
    return Item::vector(length, advance(code_, vector.storage, start));
  }

  Item operator()(const ir::Zip& node) const {
    ir::Exprs vectors;
    Storage storage;
    for (const Expr& vector : node.vectors)
      storage.children.push_back(lower(vectors.emplace_back(named(vector))).storage);
    return Item::vector(require(common_length(vectors)).operand, std::move(storage));
  }

  Item operator()(const ir::Segments& node) const {
    const Expr offsets = named(node.offsets);
    const Expr values = named(node.values);
    require(check_offsets(offsets, values));
    Item segments = lower(offsets);
    segments.operand = code_.subtract(segments.length(), integer(1));
    segments.storage.form = ir::Form::vectors;
    segments.storage.has_wide_offsets = boolean(segments.storage.kind == ScalarKind::i64);
    segments.storage.children = {lower(values).storage};
    return segments;
  }

  Item operator()(const ir::Sort& node) const {
    if (const auto key = code_.machine() == Machine::cpu ? find_sort_key(node) : std::nullopt) {
      return sort_by_numbers(code_, expr_.type().element(), lower(node.vector), key->order,
                             [&](const Item& element) {
                               owner_.bind(key->element, element);
                               return scalar(key->number);
                             });
    }
    return sort_vector(code_, expr_.type().element(), lower(node.vector),
                       [&](const Item& left, const Item& right) {
                         owner_.bind(node.compare.parameters[0], left);
                         owner_.bind(node.compare.parameters[1], right);
                         Operand order;
                         code_.with_arena([&] { order = scalar(node.compare.body); });
                         return code_.less(constant({ScalarKind::i32, 0}), order);
                       });
  }

  Item operator()(const ir::Find& node) const {
    const Item dictionary = lower(node.dictionary);
    return Item::scalar(find_key(code_, dictionary, lower(node.key)));
  }

  Item operator()(const ir::NewBuilder& node) const {
    return Item::builder(make_sink(code_, *ir::as_builder(node.type),
                                   node.arguments.empty() ? Item() : lower(node.arguments[0])));
  }

  Item operator()(const ir::Merge& node) const {
    Item builder = lower(node.builder);
    const Buffer* buffer = builder.sink->buffer();
    buffer != nullptr&& builds_vector(node.value) ? append_in_place(*buffer, node.value)
                                                  : builder.sink->merge(code_, lower(node.value));
    return builder;
  }

  Item operator()(const ir::For& node) const { return run(node, lower(node.builder)); }

  Item operator()(const ir::Result& node) const {
    Item results = lower(node.builder);
    for (Item* builder : leaves(results)) *builder = builder->sink->result(code_);
    return results;
  }

 private:
  [[nodiscard]] Item lower(const Expr& expr) const { return owner_.lower(expr); }
  [[nodiscard]] Operand scalar(const Expr& expr) const { return lower(expr).operand; }

  // That of a variable or of a field of one, with no copy, since a struct may have thousands of fields.
  [[nodiscard]] const Item* bound_item(const Expr& expr) const {
    if (expr.as<ir::Variable>() != nullptr) return &owner_.items_.at(expr);
    const auto* part = expr.as<ir::GetField>();
    const Item* whole = part != nullptr ? bound_item(part->structure) : nullptr;
    return whole != nullptr ? &whole->fields[part->index] : nullptr;
  }

  // An atom for the value of `expr`, so that a requirement can read it many times.
  [[nodiscard]] Expr named(const Expr& expr) const {
    if (is_atom(expr)) return expr;
    if (expr.as<ir::Range>() != nullptr)
      return map_children(expr, [this](const Expr& bound) { return named(bound); });
    Expr variable = ir::variable("t", expr.type());
    owner_.bind(variable, lower(expr));
    return variable;
  }

  // Memory safety rests on these checks, so no kernel skips them.
  Item require(const Expr& requirement) const {  // NOLINT(modernize-use-nodiscard)
    const bool runs_checks = std::exchange(owner_.runs_checks_, true);
    Item value = lower(requirement);
    owner_.runs_checks_ = runs_checks;
    return value;
  }

  // Calls `use` on each path through the names and branches of `value`, with what the path ends in.
  void for_each_ending(const Expr& value, const std::function<void(const Expr&)>& use) const {
    const auto* block = value.as<ir::Let>();
    const auto* choice = value.as<ir::If>();
    if ((block == nullptr && choice == nullptr) || !builds_vector(value)) return use(value);
    if (choice != nullptr) {
      return code_.branch(
          scalar(choice->condition), [&] { for_each_ending(choice->on_true.body, use); },
          [&] { for_each_ending(choice->on_false.body, use); });
    }
    for (const auto& [variable, bound] : block->bindings) owner_.bind(variable, lower(bound));
    for_each_ending(block->body, use);
  }

  // The vectors in `value` are built where they will stay.
  void append_in_place(const Buffer& buffer, const Expr& value) const {
    for_each_ending(value, [&](const Expr& ending) {
      std::vector<Buffer::Leaf> leaves;
      add_leaves(ending, leaves);
      buffer.append(code_, leaves);
    });
  }

  void add_leaves(const Expr& value, std::vector<Buffer::Leaf>& all) const {
    if (const auto* written = value.as<ir::MakeStruct>()) {
      for (const Expr& field : written->values) add_leaves(field, all);
    } else if (value.type().is_vector() && builds_vector(value)) {
      all.emplace_back([this, &value](const Buffer& elements) {
        for_each_ending(value, [&](const Expr& ending) {
          if (!builds_vector(ending)) return elements.append_all(code_, lower(ending));
          const Expr& builder = ending.as<ir::Result>()->builder;
          const Expr start = ir::variable("elements", builder.type());
          owner_.bind(start, Item::builder(append_sink(elements)));
          std::ignore = lower(continued_from(builder, start));
        });
      });
    } else {
      Item whole = lower(value);
      for (const Item* leaf : leaves(whole)) all.emplace_back(*leaf);
    }
  }

  static bool copies_bytes(const ir::For& loop) {
    const auto* only = loop.body.body.as<ir::Merge>();
    return only != nullptr && loop.inputs.size() == 1 && only->builder.is(loop.builder_parameter()) &&
           only->value.is(loop.element(0)) && only->value.type() == ScalarKind::u8;
  }

  Item run(const ir::For& loop, Item builder) const {  // NOLINT(modernize-use-nodiscard)
    ir::Exprs inputs;
    std::vector<LoopInput> sources;
    for (const Expr& given : loop.inputs) {
      const Expr& input = inputs.emplace_back(named(given));
      const auto* range = input.as<ir::Range>();
      sources.push_back(range != nullptr ? owner_.range_input(*range) : LoopInput{lower(input).storage});
    }
    if (const Buffer* buffer =
            copies_bytes(loop) && code_.machine() == Machine::cpu ? builder.sink->buffer() : nullptr) {
      buffer->append_all(code_, lower(inputs[0]));
      return builder;
    }
    owner_.run_loop(loop, sources, {integer(0), require(common_length(inputs)).operand}, builder);
    if (std::ranges::none_of(sources, [](const LoopInput& source) { return source.storage.has_value(); }))
      code_.mark_open_ended();
    return builder;
  }

  ExpressionLowering& owner_;
  Code& code_;
  const Expr& expr_;
};

Item ExpressionLowering::lower(const Expr& expr) {
  ir::checkpoint();
  return std::visit(NodeLowering(*this, expr), expr.data().node);
}

ExpressionLowering::LoopInput ExpressionLowering::range_input(const ir::Range& range) {
  return {std::nullopt, lower(range.start).operand, lower(range.stride).operand};
}

}  // namespace spotweld::compiler::kernel
