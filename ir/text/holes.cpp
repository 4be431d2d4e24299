#include "ir/text/holes.h"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

#include "ir/core/build.h"

namespace spotweld::ir::text {
namespace {

// A placeholder is a struct whose one field has this name and a number. Being flat, it fits in any builder.
constexpr std::string_view kMark = "\xff?";

constexpr std::size_t kMostVisits = 2'000'000;
constexpr int kDeepestVisit = 1024;
constexpr int kMostRespelled = 100;

Type placeholder(std::size_t number) {
  return Type::structure({ScalarKind::i64}, {std::string(kMark) + std::to_string(number)});
}

std::vector<Type> parts_of(const Type& type) {
  if (type.is_structure()) return type.fields();
  if (type.is_vector()) return {type.element()};
  if (type.is_dictionary()) return {type.key(), type.value()};
  if (type.is_nullable()) return {type.non_null()};
  if (const BuilderType* builder = as_builder(type)) return {builder->key, builder->value};
  return {};
}

Expr stand_in(const Expr& value, const Type& type) {
  return value.type() == type ? value : variable("_", type);
}

}  // namespace

// A filling may hold holes, so a walk through fillings can be far deeper and longer than any one type.
class Holes::Visit {
 public:
  explicit Visit(const Holes& holes) : holes_(holes) {
    if (++holes.visits_ > kMostVisits || holes.depth_ == kDeepestVisit)
      type_error("?", "the types that it stands for grow too large; write some of them out");
    ++holes.depth_;
  }
  ~Visit() { --holes_.depth_; }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  const Holes& holes_;
};

Type Holes::fresh() {
  fillings_.emplace_back();
  return placeholder(fillings_.size() - 1);
}

std::optional<Type> Holes::next(const Syntax& syntax) {
  auto& [placeholders, replayed] = readings_[&syntax];
  if (is_rehearsal_) return placeholders.emplace_back(fresh());
  if (replayed == placeholders.size()) return std::nullopt;
  const Type filling = resolve(placeholders[replayed++]);
  return are_in(filling) ? std::nullopt : std::optional(filling);
}

bool Holes::end_rehearsal() {
  is_rehearsal_ = false;
  return !readings_.empty();
}

std::optional<std::size_t> Holes::number_of(const Type& type) const {
  if (!type.is_structure() || type.field_names().size() != 1) return std::nullopt;
  const std::string& name = type.field_names()[0];
  std::size_t number = fillings_.size();
  if (name.starts_with(kMark)) std::from_chars(name.data() + kMark.size(), name.data() + name.size(), number);
  return number < fillings_.size() && type == placeholder(number) ? std::optional(number) : std::nullopt;
}

const Type& Holes::follow(const Type& type) const {
  const Type* last = &type;
  for (auto number = number_of(*last); number && fillings_[*number]; number = number_of(*last))
    last = &*fillings_[*number];
  return *last;
}

bool Holes::are_in(const Type& type) const {
  if (fillings_.empty() || !holds(type, Type::Kind::structure)) return false;
  return number_of(type) ||
         std::ranges::any_of(parts_of(type), [&](const Type& part) { return are_in(part); });
}

bool Holes::occurs(const Type& placeholder, const Type& type) const {
  const Visit visit(*this);
  const Type& followed = follow(type);
  return followed == placeholder ||
         std::ranges::any_of(parts_of(followed), [&](const Type& part) { return occurs(placeholder, part); });
}

void Holes::unify(const Type& left, const Type& right) {
  const Visit visit(*this);
  const Type first = follow(left);
  const Type second = follow(right);
  const auto number = number_of(first);
  const auto other = number_of(second);
  // The later hole points to the earlier, so that a chain of builders that feed each other stays shallow.
  if (other > number) return unify(second, first);
  if (number) {
    if (!occurs(first, second)) fillings_[*number] = second;
  } else if (first.is_nullable() != second.is_nullable()) {
    unify(first.non_null(), second.non_null());
  } else if (first.kind() == second.kind()) {
    const std::vector<Type> parts = parts_of(first);
    const std::vector<Type> others = parts_of(second);
    for (std::size_t i = 0; i < std::min(parts.size(), others.size()); ++i) unify(parts[i], others[i]);
  }
}

Type Holes::resolve(const Type& type) const {
  const Type& followed = follow(type);
  if (as_builder(followed) != nullptr || number_of(followed) || !are_in(followed)) return followed;
  const Visit visit(*this);
  std::vector<Type> parts = parts_of(followed);
  for (Type& part : parts) part = resolve(part);
  if (followed.is_structure()) return Type::structure(std::move(parts), followed.field_names());
  if (followed.is_dictionary()) return Type::dictionary(parts[0], parts[1]);
  return followed.is_vector() ? Type::vector(parts[0]) : Type::nullable(parts[0]);
}

Expr Holes::settle(const Expr& value) const {
  return is_rehearsal_ ? stand_in(value, resolve(value.type())) : value;
}

Expr Holes::fit(const Expr& value, const Type& wanted) {
  if (!are_in(value.type()) && !are_in(wanted)) return value;
  unify(value.type(), wanted);
  return stand_in(value, wanted);
}

Exprs Holes::agree(Exprs values) {
  if (std::ranges::none_of(values, [&](const Expr& value) { return are_in(value.type()); })) return values;
  const Type first = values[0].type();
  for (const Expr& value : values) unify(first, value.type());
  for (Expr& value : values) value = settle(holds_builder(first) ? stand_in(value, first) : value);
  return values;
}

std::string Holes::respell(std::string message) const {
  int left = kMostRespelled;
  for (bool is_changed = true; std::exchange(is_changed, false);) {
    for (std::size_t number = 0; number < fillings_.size(); ++number) {
      const std::string spelled = placeholder(number).to_string();
      for (std::size_t at = 0; (at = message.find(spelled, at)) != std::string::npos; is_changed = true)
        message.replace(at, spelled.size(),
                        fillings_[number] && --left > 0 ? fillings_[number]->to_string() : "?");
    }
  }
  return message;
}

}  // namespace spotweld::ir::text
