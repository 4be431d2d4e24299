#pragma once

// Between the public handles and what they hold.

#include <optional>

#include <spotweld/binding.h>
#include <spotweld/context.h>

#include "ir/core/expr.h"
#include "ir/data/source.h"
#include "ir/data/value.h"

namespace spotweld::runtime {
class Engine;
}

namespace spotweld::detail {

struct Access {
  static ir::Expr unwrap(const AnyLazy& lazy) {
    return ir::Expr(std::static_pointer_cast<const ir::ExprData>(lazy.node_));
  }
  static AnyLazy wrap(const ir::Expr& expr) { return AnyLazy(std::shared_ptr<const void>(expr.shared())); }
  static const ir::Value& unwrap(const Value& value) {
    return *static_cast<const ir::Value*>(value.data_.get());
  }
  static Value wrap(ir::Value value, Type type) {
    return {std::move(type), std::make_shared<const ir::Value>(std::move(value))};
  }
  static runtime::Engine& engine(const Context& context) {
    return *static_cast<runtime::Engine*>(context.engine_.get());
  }
  static std::shared_ptr<runtime::Engine> shared_engine(const Context& context) {
    return std::static_pointer_cast<runtime::Engine>(context.engine_);
  }
};

inline ir::Expr unwrap(const AnyLazy& lazy) { return Access::unwrap(lazy); }
inline AnyLazy wrap(const ir::Expr& expr) { return Access::wrap(expr); }
inline const ir::Value& unwrap(const Value& value) { return Access::unwrap(value); }
inline Value wrap(ir::Value value, Type type) { return Access::wrap(std::move(value), std::move(type)); }

inline ir::Exprs unwrap(const std::vector<AnyLazy>& values) {
  ir::Exprs exprs;
  for (const AnyLazy& value : values) exprs.push_back(unwrap(value));
  return exprs;
}

inline std::vector<Value> wrap_fields(const ir::Value& structure, const Type& type) {
  std::vector<Value> values;
  for (const Type& field : type.fields()) values.push_back(wrap(structure.fields()[values.size()], field));
  return values;
}

/// A function in IR text. Short ones are parsed once by each thread.
ir::Lambda parsed(std::string_view function);

/// A copy of a verified program's body, as part of a lazy graph. The arguments are coerced to the parameters.
ir::Expr applied(const ir::Lambda& program, const ir::Exprs& arguments);

/// Runs tasks on the context's threads, for as long as it lives.
ir::RunTasks tasks_of(const Context& context);

/// Evaluates a graph in the default context.
ir::Value evaluate_by_default(const ir::Expr& graph);

/// A number as a parameter of the program, so that another compiles nothing.
inline ir::Expr scalar_input(std::int64_t number) { return unwrap(AnyLazy(Value(number))); }

/// A C++ number in another type. Throws, in the name of `operation`, unless an integer type holds it exactly.
Value convert_number(std::string_view operation, const Value& number, ScalarKind kind);

}  // namespace spotweld::detail
