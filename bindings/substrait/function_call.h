#pragma once

// A call of a scalar, an aggregate or a window function, with its arguments read.

#include <span>

#include "bindings/substrait/scope.h"

namespace spotweld::substrait {

class FunctionCall {
 public:
  /// The fields of a message that holds a call.
  struct Tags {
    Tag arguments;
    Tag options;
    Tag type;
  };
  /// In each such message.
  static constexpr Tag kReference = 1;

  FunctionCall(const Message& message, Tags tags, Scope& scope);

  const ir::Expr& operator[](std::size_t position) const { return arguments[position].value; }
  [[nodiscard]] std::size_t size() const { return arguments.size(); }
  [[nodiscard]] ir::Exprs values() const { return values_of(arguments); }
  [[nodiscard]] bool is_datafusions() const { return scope.reading.declarations.is_from_datafusion(); }
  /// Throws unless there are from `least` to `most` values.
  void expect_count(std::size_t least, std::size_t most) const;

  /// The first of the plan's preferences that is among `supported`, or if it has none, `supported`'s first.
  std::string_view option(std::string_view name, std::initializer_list<std::string_view> supported);
  [[nodiscard]] bool has_option(std::string_view name) const;
  /// The next argument that is an enumeration, which must be among `supported`.
  std::string_view word(std::initializer_list<std::string_view> supported);
  std::string_view any_word();
  [[nodiscard]] bool has_word() const { return next_word_ < words_.size(); }
  /// The argument that is a lambda of one parameter, applied. It must not be null.
  ir::Expr apply_lambda(const ir::Expr& argument);
  /// Throws if there is no lambda at all.
  bool has_null_lambda();

  /// Says that this function is not supported `how`, as in "with a pattern that is no literal".
  [[noreturn]] void refuse(std::string_view how = {}) const;

  /// What `build` gives. An error of an operation's is given this call's name and place, and then any option
  /// or argument that was not asked for is refused.
  template <class Build>
  auto translate(const Build& build) {
    auto built = place_.placing_errors(build, "the function '" + std::string(name) + "'");
    expect_all_used();
    return built;
  }

  std::string_view name;
  std::vector<Typed> arguments;  ///< Those that are values.
  std::optional<Type> type;      ///< Of the result. DataFusion leaves some out.
  Scope& scope;

 private:
  struct Option {
    std::string_view name;
    std::vector<std::string_view> preferences;
    bool is_used = false;
  };

  void expect_all_used() const;

  Encoded place_;
  std::vector<Option> options_;
  std::vector<std::string_view> words_;
  std::size_t next_word_ = 0;
  std::optional<Encoded> lambda_;  ///< An Expression.
  bool is_lambda_used_ = false;
};

}  // namespace spotweld::substrait
