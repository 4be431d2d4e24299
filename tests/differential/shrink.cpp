#include "tests/differential/shrink.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "ir/core/build.h"
#include "ir/core/traverse.h"
#include "ir/core/verify.h"
#include "ir/data/elements.h"
#include "ir/interpreter/foreign.h"
#include "ir/interpreter/interpreter.h"
#include "tests/differential/host_functions.h"
#include "tests/differential/metered.h"
#include "tests/differential/oracle.h"

namespace spotweld::testing {
namespace {

using namespace ir;

// Nodes are named by their place in this list, since one object may stand in many places.
Exprs nodes_of(const Expr& expr) {
  Exprs nodes;
  for_each_node(expr, [&](const Expr& node) { nodes.push_back(node); });
  return nodes;
}

Expr replace_node(const Expr& expr, std::int64_t& place, const Expr& replacement) {
  if (place < 0) return expr;
  if (place-- == 0) return replacement;
  return map_children(expr, [&](const Expr& child) { return replace_node(child, place, replacement); });
}

// The node with one binding, input, field or element fewer.
void add_shorter(const Expr& expr, Exprs& found) {
  const auto without = [](auto items, std::size_t i) {
    items.erase(items.begin() + static_cast<std::ptrdiff_t>(i));
    return items;
  };
  if (const auto* node = expr.as<Let>()) {
    for (std::size_t i = 0; i < node->bindings.size(); ++i) {
      const auto& [variable, value] = node->bindings[i];
      found.push_back(substitute(let(without(node->bindings, i), node->body), {{variable, value}}));
    }
  }
  for (std::size_t i = 0; expr.as<MakeVector>() != nullptr && i < expr.as<MakeVector>()->values.size(); ++i)
    found.push_back(make(MakeVector{{expr.as<MakeVector>()->values[i]}}));
  if (const auto* loop = expr.as<For>(); loop != nullptr && loop->inputs.size() > 1) {
    for (std::size_t i = 0; i < loop->inputs.size(); ++i) {
      const Lambda body = {without(loop->body.parameters, 2 + i), loop->body.body};
      found.push_back(make(For{without(loop->inputs, i), loop->builder, body}));
    }
  }
}

// Smaller code that might stand for `expr`, the smallest first. Some of it is out of scope, or ill-typed.
Exprs replacements(const Expr& expr, bool may_change_type) {
  const Type& type = expr.type();
  Exprs found;
  if (!holds_builder(type)) found = {filler(type, 0), filler(type, 1)};
  const Exprs free = free_variables(expr);
  const ExprSet visible(free.begin(), free.end());
  ExprSet seen;
  for (const Expr& part : nodes_of(expr)) {
    const bool converts = type.is_scalar() && part.type().is_scalar();
    if (part.type() != type && !converts && !may_change_type) continue;
    if (part.as<Literal>() != nullptr || !seen.insert(part).second || !reads_only(part, visible)) continue;
    found.push_back(converts && !may_change_type ? cast(type.scalar(), part) : part);
  }
  add_shorter(expr, found);
  const std::size_t size = count_nodes(expr);
  std::erase_if(found, [&](const Expr& other) { return count_nodes(other) >= size; });
  std::ranges::stable_sort(found, {}, count_nodes);
  return found;
}

Vector without_rows(const Vector& vector, std::int64_t start, std::int64_t count) {
  const std::int64_t end = std::min(start + count, vector.length());
  return chain(std::array{vector.slice(0, start), vector.slice(end, vector.length() - end)});
}

class Shrinker {
 public:
  Shrinker(Trial trial, const std::function<bool(const Trial&)>& is_wrong)
      : best_(std::move(trial)), is_wrong_(is_wrong) {}

  Trial run() {
    do {
      has_shrunk_ = false;
      shrink_setup();
      drop_parameters();
      drop_rows();
      shrink_code();
      isolate_node();
    } while (has_shrunk_);
    plain_arguments();
    return best_;
  }

 private:
  /// Keeps the change if the trial is then valid and still wrong.
  bool keeps(const std::function<void(Trial&)>& change) {
    Trial trial = best_;
    try {
      change(trial);
      verify(trial.sample.program);
    } catch (const Error&) {
      return false;
    }
    if (!is_affordable(trial.sample) || !is_wrong_(trial)) return false;
    best_ = std::move(trial);
    return has_shrunk_ = true;
  }

  template <class T>
  void drop_items(std::vector<T> Setup::* list) {
    for (auto i = std::ssize(best_.setup.*list) - 1; i >= 0; --i)
      keeps([&](Trial& trial) { (trial.setup.*list).erase((trial.setup.*list).begin() + i); });
  }

  void shrink_setup() {
    drop_items(&Setup::threads);
    for (bool Setup::* const flag : {&Setup::reparses, &Setup::interprets}) {
      if (best_.setup.*flag) keeps([&](Trial& trial) { trial.setup.*flag = false; });
    }
    drop_items(&Setup::passes);
  }

  void drop_parameters() {
    for (auto i = std::ssize(best_.sample.arguments) - 1; i >= 0; --i) {
      keeps([&](Trial& trial) {
        auto& [program, arguments] = trial.sample;
        program.parameters.erase(program.parameters.begin() + i);
        arguments.erase(arguments.begin() + i);
      });
    }
  }

  [[nodiscard]] std::int64_t rows(std::size_t argument) const {
    const Value& value = best_.sample.arguments[argument];
    return value.is_vector() && !best_.sample.program.parameters[argument].type().is_string()
               ? value.vector().length()
               : 0;
  }

  // Vectors of one length may be zipped, so they first lose rows together.
  void drop_rows() {
    for (const bool together : {true, false}) {
      for (std::size_t i = 0; i < best_.sample.arguments.size(); ++i) {
        for (std::int64_t count = rows(i); count > 0; count /= 2) {
          for (std::int64_t start = 0; start < rows(i);)
            start += drop_rows(i, together, start, count) ? 0 : count;
        }
      }
    }
  }

  bool drop_rows(std::size_t argument, bool together, std::int64_t start, std::int64_t count) {
    return keeps([&](Trial& trial) {
      std::vector<Value>& arguments = trial.sample.arguments;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (i == argument || (together && rows(i) == rows(argument)))
          arguments[i] = without_rows(arguments[i].vector(), start, count);
      }
    });
  }

  void plain_arguments() {
    for (std::size_t i = 0; i < best_.sample.arguments.size(); ++i) {
      keeps([&](Trial& trial) {
        Value& argument = trial.sample.arguments[i];
        argument = interpret(Lambda{{}, code_of(argument, trial.sample.program.parameters[i].type())}, {});
      });
    }
  }

  void shrink_code() {
    Exprs nodes = nodes_of(best_.sample.program.body);
    for (std::int64_t place = 0; place < std::ssize(nodes);) {
      if (!shrink_node(nodes[place], place)) {
        ++place;
        continue;
      }
      nodes = nodes_of(best_.sample.program.body);
    }
  }

  bool shrink_node(const Expr& node, std::int64_t place) {
    const auto replace = [&](Trial& trial, const Expr& replacement) {
      std::int64_t left = place;
      // A value that is inlined twice must bind its variables afresh.
      trial.sample.program.body = refresh(replace_node(trial.sample.program.body, left, replacement));
    };
    if (is_atom(node)) return false;
    for (const Expr& replacement : replacements(node, gives_result(node))) {
      if (keeps([&](Trial& trial) { replace(trial, replacement); })) return true;
    }
    const std::optional<Value> value = value_of(node);
    return value && keeps([&](Trial& trial) {
             replace(trial, trial.sample.program.parameters.emplace_back(variable("given", node.type())));
             trial.sample.arguments.push_back(*value);
           });
  }

  // Makes one node the whole program, which takes what that node last read.
  void isolate_node() {
    const Lambda program = link(best_.sample.program, host_functions());
    const std::vector<Value>& arguments = best_.sample.arguments;
    Environment last;
    for (std::size_t i = 0; i < arguments.size(); ++i) last.emplace(program.parameters[i], arguments[i]);
    // A failure leaves the values that it met.
    attempt([&] { return interpret(program.body, last); }, program.body.type());
    const auto can_be_argument = [&](const Expr& read) {
      return last.contains(read) && !holds_builder(read.type()) &&
             !holds(read.type(), Type::Kind::dictionary);
    };
    for (const Expr& node : nodes_of(program.body)) {
      Sample part = {{free_variables(node), node}, {}};
      if (node.is(program.body) || !std::ranges::all_of(part.program.parameters, can_be_argument)) continue;
      for (const Expr& read : part.program.parameters) part.arguments.push_back(last.at(read));
      if (keeps([&](Trial& trial) { trial.sample = part; })) return;
    }
  }

  [[nodiscard]] bool gives_result(const Expr& node) const {
    const Expr* tail = &best_.sample.program.body;
    while (!tail->is(node) && tail->as<Let>() != nullptr) tail = &tail->as<Let>()->body;
    return tail->is(node);
  }

  /// What `node` gives, if it could be an argument instead.
  [[nodiscard]] std::optional<Value> value_of(const Expr& node) const {
    const Sample part = {{best_.sample.program.parameters, node}, best_.sample.arguments};
    if (holds(node.type(), Type::Kind::dictionary)) return std::nullopt;
    try {
      verify(part.program);
      if (is_affordable(part)) return interpret(link(part.program, host_functions()), part.arguments);
    } catch (const Error&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  Trial best_;
  const std::function<bool(const Trial&)>& is_wrong_;
  bool has_shrunk_ = false;
};

}  // namespace

Trial shrink(Trial trial, const std::function<bool(const Trial&)>& is_wrong) {
  return Shrinker(std::move(trial), is_wrong).run();
}

}  // namespace spotweld::testing
