#include "bindings/substrait/function_call.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bindings/substrait/expressions.h"
#include "bindings/substrait/types.h"

namespace spotweld::substrait {

FunctionCall::FunctionCall(const Message& message, Tags tags, Scope& scope)
    : name(scope.reading.declarations.function(message, message.int32(kReference))),
      scope(scope),
      place_(message) {
  enum : Tag { kEnum = 1, kTypeArgument, kValue };
  enum : Tag { kName = 1, kPreferences };
  for (const Encoded& encoded : message.messages(tags.arguments)) {
    const Message argument(encoded, "FunctionArgument", {kEnum, kValue},
                           {{kTypeArgument, "an argument that is a type"}});
    if (argument.choice() == kEnum) {
      words_.push_back(argument.text(kEnum));
    } else if (is_lambda(argument.message(kValue))) {
      if (lambda_) refuse("with two lambdas");
      lambda_ = argument.message(kValue);
    } else {
      arguments.push_back(read_expression(argument.message(kValue), scope));
    }
  }
  for (const Encoded& encoded : message.messages(tags.options)) {
    const Message given(encoded, "FunctionOption", {kName, kPreferences});
    options_.push_back({given.text(kName), given.texts(kPreferences)});
  }
  if (message.has(tags.type)) type = read_type(message.message(tags.type), scope.reading.declarations);
}

void FunctionCall::expect_count(std::size_t least, std::size_t most) const {
  if (size() < least || size() > most) refuse(fmt::format("with {} argument(s)", size()));
}

bool FunctionCall::has_option(std::string_view wanted) const {
  return std::ranges::any_of(options_, [&](const Option& one) { return is_same_word(one.name, wanted); });
}

std::string_view FunctionCall::option(std::string_view wanted,
                                      std::initializer_list<std::string_view> supported) {
  const auto found =
      std::ranges::find_if(options_, [&](const Option& one) { return is_same_word(one.name, wanted); });
  if (found == options_.end()) return *supported.begin();
  found->is_used = true;
  for (const std::string_view preference : found->preferences) {
    for (const std::string_view one : supported) {
      if (is_same_word(preference, one)) return one;
    }
  }
  refuse(fmt::format("with the option '{}' as {}", wanted, fmt::join(found->preferences, " or ")));
}

std::string_view FunctionCall::any_word() {
  if (!has_word()) refuse("with too few arguments that are enumerations");
  return words_[next_word_++];
}

std::string_view FunctionCall::word(std::initializer_list<std::string_view> supported) {
  const std::string_view given = any_word();
  for (const std::string_view one : supported) {
    if (is_same_word(given, one)) return one;
  }
  refuse(fmt::format("with the argument {}", given));
}

ir::Expr FunctionCall::apply_lambda(const ir::Expr& argument) {
  return read_lambda(*lambda_, {argument}, scope);
}

bool FunctionCall::has_null_lambda() {
  if (!lambda_) refuse("without a lambda");
  is_lambda_used_ = true;
  return literal_in(*lambda_).has_value();
}

void FunctionCall::refuse(std::string_view how) const {
  place_.refuse(fmt::format("the function '{}'{}{}", name, how.empty() ? "" : " ", how));
}

void FunctionCall::expect_all_used() const {
  for (const Option& one : options_) {
    if (!one.is_used) refuse(fmt::format("with the option '{}'", one.name));
  }
  if (has_word()) refuse(fmt::format("with the argument {}", words_[next_word_]));
  if (lambda_ && !is_lambda_used_) refuse("with a lambda");
}

}  // namespace spotweld::substrait
