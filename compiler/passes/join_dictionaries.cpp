#include "compiler/passes/join_dictionaries.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "ir/core/build.h"
#include "ir/core/combiner.h"
#include "ir/core/traverse.h"
#include "ir/ops/sequence/sequences.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// One of a loop's builders, or a struct of them that its body does not take apart.
struct Member {
  Expr builder;
  Expr given;     ///< How the body names it.
  Exprs endings;  ///< What each branch of the body leaves it as.
  std::size_t group = 0;
  std::size_t place = 0;  ///< In its group.

  [[nodiscard]] const BuilderType& type() const { return *as_builder(builder.type()); }
};

/// Members that will be one builder.
using Joinable = std::vector<const Member*>;

Expr joint_builder(const Joinable& group) {
  if (group.size() == 1) return group[0]->builder;
  const auto each = [&](const std::function<Expr(const Member&)>& part) {
    Exprs parts;
    for (const Member* member : group) parts.push_back(part(*member));
    return tuple(std::move(parts));
  };
  const Expr nothing = each([](const Member& one) { return identity_code(one.type()); });
  const BuilderType& first = group[0]->type();
  const auto is_alike = [&](const Member* one) { return one->type().combiner == first.combiner; };
  if (!first.combiner.custom && std::ranges::all_of(group, is_alike))
    return dictmerger(first.key, nothing.type(), first.combiner);
  const Exprs both = {variable("left", nothing.type()), variable("right", nothing.type())};
  const Expr combined = each(
      [&](const Member& one) { return combine_code(one.type(), both[0][one.place], both[1][one.place]); });
  return dictmerger(first.key, nothing.type(), Combiner({nothing, {both, combined}, true}));
}

Expr replaced(const Expr& code, const Expr& old, const Expr& fresh) {
  if (code.as<GetField>() != nullptr && equivalent(code, old)) return fresh;
  return map_children(code, [&](const Expr& child) { return replaced(child, old, fresh); });
}

class Joiner {
 public:
  explicit Joiner(const For& loop) : loop_(loop) {}

  std::optional<Expr> join() {
    Exprs endings;
    find_endings(loop_.body.body, endings);
    const auto shape = add_members({loop_.builder, loop_.builder_parameter(), std::move(endings)});
    for (Member& member : members_) {
      const auto same = std::ranges::find_if(
          groups_, [&](const Joinable& group) { return have_one_key(*group[0], member); });
      member.group = same - groups_.begin();
      Joinable& group = same == groups_.end() ? groups_.emplace_back() : *same;
      member.place = group.size();
      group.push_back(&member);
    }
    if (groups_.size() == members_.size()) return std::nullopt;

    Exprs joint;
    for (const Joinable& group : groups_) joint.push_back(joint_builder(group));
    For joined = loop_;
    joined.builder = tuple(std::move(joint));
    joined.body.parameters[0] = variable("b", joined.builder.type());
    joined.body.body = rewrite(loop_.body.body, joined.builder_parameter());
    if (mentions(joined.body.body, loop_.builder_parameter())) return std::nullopt;
    return let("results", result(make(std::move(joined))), shape);
  }

 private:
  void find_endings(const Expr& body, Exprs& endings) {
    if (const auto* block = body.as<Let>(); block != nullptr && !binds_builder(*block)) {
      for (const auto& [variable, value] : block->bindings) definitions_.emplace(variable, value);
      find_endings(block->body, endings);
    } else if (const auto* branch = body.as<If>()) {
      find_endings(branch->on_true.body, endings);
      find_endings(branch->on_false.body, endings);
    } else {
      endings.push_back(body);
    }
  }

  // Gives the function that takes the result of `whole` out of the joined loop's.
  UnaryFunction add_members(Member whole) {
    const auto* builders = whole.builder.as<MakeStruct>();
    const auto is_open = [&](const Expr& ending) {
      return ending.as<MakeStruct>() != nullptr || equivalent(ending, whole.given);
    };
    if (builders == nullptr || !std::ranges::all_of(whole.endings, is_open)) {
      members_.push_back(std::move(whole));
      return [this, i = members_.size() - 1](const Expr& results) { return result_of(members_[i], results); };
    }
    std::vector<UnaryFunction> parts;
    for (std::size_t i = 0; i < builders->values.size(); ++i) {
      Exprs endings;
      for (const Expr& ending : whole.endings) {
        const auto* written = ending.as<MakeStruct>();
        endings.push_back(written != nullptr ? written->values[i] : ending[i]);
      }
      parts.push_back(add_members({builders->values[i], whole.given[i], std::move(endings)}));
    }
    return [parts](const Expr& results) {
      Exprs fields;
      for (const UnaryFunction& part : parts) fields.push_back(part(results));
      return tuple(std::move(fields));
    };
  }

  [[nodiscard]] Expr result_of(const Member& member, const Expr& results) const {
    if (groups_[member.group].size() == 1) return results[member.group];
    const auto own_value = [&](const Expr& entry) { return entry[1][member.place]; };
    return with_values(results[member.group], ops::map(entries(results[member.group]), own_value));
  }

  // The key and the value, if the member takes just one pair on that branch.
  [[nodiscard]] const Exprs* merged_pair(const Member& member, std::size_t branch) const {
    const auto* merged = member.endings[branch].as<Merge>();
    if (merged == nullptr || !equivalent(merged->builder, member.given)) return nullptr;
    const auto named = definitions_.find(merged->value);
    const auto* pair = named == definitions_.end() ? nullptr : named->second.as<MakeStruct>();
    return pair != nullptr && std::ranges::all_of(pair->values, is_atom) ? &pair->values : nullptr;
  }

  [[nodiscard]] bool have_one_key(const Member& first, const Member& second) const {
    const auto can_join = [](const Member& member) {
      const BuilderType* type = as_builder(member.builder.type());
      return type != nullptr && type->kind == BuilderKind::hashed && type->combiner.is_commutative();
    };
    if (!can_join(first) || !can_join(second) || first.type().key != second.type().key) return false;
    for (std::size_t branch = 0; branch < first.endings.size(); ++branch) {
      const Exprs* left = merged_pair(first, branch);
      const Exprs* right = merged_pair(second, branch);
      const bool are_alike = left != nullptr && right != nullptr
                                 ? equivalent(left->at(0), right->at(0))
                                 : equivalent(first.endings[branch], first.given) &&
                                       equivalent(second.endings[branch], second.given);
      if (!are_alike) return false;
    }
    return true;
  }

  // Meets the branches in the order of `find_endings`.
  Expr rewrite(const Expr& body, const Expr& builders) {
    if (const auto* block = body.as<Let>()) return let(block->bindings, rewrite(block->body, builders));
    if (const auto* branch = body.as<If>()) {
      const Expr on_true = rewrite(branch->on_true.body, builders);
      return if_else(branch->condition, on_true, rewrite(branch->on_false.body, builders));
    }
    const std::size_t branch = next_branch_++;
    if (body.is(loop_.builder_parameter())) return builders;
    Exprs fields;
    for (const Joinable& group : groups_) fields.push_back(ending_of(group, branch, builders[fields.size()]));
    return tuple(std::move(fields));
  }

  [[nodiscard]] Expr ending_of(const Joinable& group, std::size_t branch, const Expr& builder) const {
    const Exprs* first = merged_pair(*group[0], branch);
    if (group.size() == 1 || first == nullptr)
      return replaced(group[0]->endings[branch], group[0]->given, builder);
    Exprs values;
    for (const Member* member : group) values.push_back(merged_pair(*member, branch)->at(1));
    return merge(builder, tuple({first->at(0), tuple(std::move(values))}));
  }

  const For& loop_;
  ExprMap<Expr> definitions_;
  std::vector<Member> members_;
  std::vector<Joinable> groups_;
  std::size_t next_branch_ = 0;
};

}  // namespace

Expr join_dictionaries(const Expr& program) {
  if (!traits(program).has_loop) return program;
  Expr rewritten = map_children(program, join_dictionaries);
  const For* loop = whole_loop(rewritten);
  if (loop == nullptr || loop->builder.as<MakeStruct>() == nullptr) return rewritten;
  return Joiner(*loop).join().value_or(rewritten);
}

}  // namespace spotweld::compiler
