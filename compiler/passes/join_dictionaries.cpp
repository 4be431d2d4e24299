#include "compiler/passes/join_dictionaries.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/fusion.h"
#include "compiler/analysis/merges.h"
#include "ir/build.h"
#include "ir/combiner.h"
#include "ir/ops/sequences.h"
#include "ir/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// Places in a loop's struct of builders that will be one builder.
using Group = std::vector<std::size_t>;

Expr joint_builder(const Exprs& builders, const Group& group) {
  if (group.size() == 1) return builders[group[0]];
  const auto each = [&](const std::function<Expr(const BuilderType&, std::size_t)>& part) {
    Exprs parts;
    for (const std::size_t place : group)
      parts.push_back(part(*as_builder(builders[place].type()), parts.size()));
    return tuple(std::move(parts));
  };
  const Expr nothing = each([](const BuilderType& one, std::size_t) { return identity_code(one); });
  const BuilderType& first = *as_builder(builders[group[0]].type());
  const auto is_alike = [&](std::size_t place) {
    return as_builder(builders[place].type())->combiner == first.combiner;
  };
  if (!first.combiner.custom && std::ranges::all_of(group, is_alike))
    return dictmerger(first.key, nothing.type(), first.combiner);
  const Exprs both = {variable("left", nothing.type()), variable("right", nothing.type())};
  const Expr combined =
      each([&](const BuilderType& one, std::size_t i) { return combine_code(one, both[0][i], both[1][i]); });
  return dictmerger(first.key, nothing.type(), Combiner({nothing, {both, combined}, true}));
}

class Joiner {
 public:
  Joiner(const For& loop, Exprs builders) : loop_(loop), builders_(std::move(builders)) {}

  std::optional<Expr> join() {
    if (!find_endings(loop_.body.body)) return std::nullopt;
    for (std::size_t place = 0; place < builders_.size(); ++place) {
      const auto same =
          std::ranges::find_if(groups_, [&](const Group& group) { return have_one_key(group[0], place); });
      (same == groups_.end() ? groups_.emplace_back() : *same).push_back(place);
    }
    if (groups_.size() == builders_.size()) return std::nullopt;

    Exprs joint;
    for (const Group& group : groups_) joint.push_back(joint_builder(builders_, group));
    For joined = loop_;
    joined.builder = tuple(std::move(joint));
    joined.body.parameters[0] = variable("b", joined.builder.type());
    joined.body.body = rewrite(loop_.body.body, joined.builder_parameter());
    if (mentions(joined.body.body, loop_.builder_parameter())) return std::nullopt;
    return let("results", result(make(std::move(joined))),
               [this](const Expr& results) { return split(results); });
  }

 private:
  // An iteration must end, on each of its branches, with its builders as they came or in a written struct.
  bool find_endings(const Expr& body) {
    if (const auto* block = body.as<Let>()) {
      for (const auto& [variable, value] : block->bindings) definitions_.emplace(variable, value);
      return !binds_builder(*block) && find_endings(block->body);
    }
    if (const auto* branch = body.as<If>())
      return find_endings(branch->on_true.body) && find_endings(branch->on_false.body);
    if (const auto* ending = body.as<MakeStruct>()) endings_.push_back(ending);
    return body.as<MakeStruct>() != nullptr || body.is(loop_.builder_parameter());
  }

  [[nodiscard]] bool is_untouched(const Expr& builder) const {
    return builder.as<GetField>() != nullptr &&
           builder.as<GetField>()->structure.is(loop_.builder_parameter());
  }

  // The key and the value, if `builder` takes just one pair.
  [[nodiscard]] const Exprs* merged_pair(const Expr& builder) const {
    const auto* merged = builder.as<Merge>();
    if (merged == nullptr || !is_untouched(merged->builder)) return nullptr;
    const auto named = definitions_.find(merged->value);
    const auto* pair = named == definitions_.end() ? nullptr : named->second.as<MakeStruct>();
    return pair != nullptr && std::ranges::all_of(pair->values, is_atom) ? &pair->values : nullptr;
  }

  [[nodiscard]] bool have_one_key(std::size_t first, std::size_t second) const {
    const BuilderType* one = as_builder(builders_[first].type());
    const BuilderType* other = as_builder(builders_[second].type());
    const auto can_join = [](const BuilderType* builder) {
      return builder != nullptr && builder->kind == BuilderKind::hashed && builder->combiner.is_commutative();
    };
    if (!can_join(one) || !can_join(other) || one->key != other->key) return false;
    return std::ranges::all_of(endings_, [&](const MakeStruct* ending) {
      const Exprs* left = merged_pair(ending->values[first]);
      const Exprs* right = merged_pair(ending->values[second]);
      if (left != nullptr && right != nullptr) return equivalent(left->at(0), right->at(0));
      return is_untouched(ending->values[first]) && is_untouched(ending->values[second]);
    });
  }

  [[nodiscard]] Expr rewrite(const Expr& body, const Expr& builders) const {
    if (const auto* block = body.as<Let>()) return let(block->bindings, rewrite(block->body, builders));
    if (const auto* branch = body.as<If>())
      return if_else(branch->condition, rewrite(branch->on_true.body, builders),
                     rewrite(branch->on_false.body, builders));
    const auto* ending = body.as<MakeStruct>();
    if (ending == nullptr) return builders;
    Exprs fields;
    for (const Group& group : groups_)
      fields.push_back(merge_group(ending->values, group, builders[fields.size()]));
    return tuple(std::move(fields));
  }

  [[nodiscard]] Expr merge_group(const Exprs& ending, const Group& group, const Expr& builder) const {
    const Exprs* first = merged_pair(ending[group[0]]);
    if (group.size() == 1 || first == nullptr) return moved(ending[group[0]], group[0], builder);
    Exprs values;
    for (const std::size_t place : group) values.push_back(merged_pair(ending[place])->at(1));
    return merge(builder, tuple({first->at(0), tuple(std::move(values))}));
  }

  // `code`, with `builder` for the one that was at `place`.
  [[nodiscard]] Expr moved(const Expr& code, std::size_t place, const Expr& builder) const {
    if (is_untouched(code) && code.as<GetField>()->index == place) return builder;
    return map_children(code, [&](const Expr& child) { return moved(child, place, builder); });
  }

  [[nodiscard]] Expr split(const Expr& results) const {
    Exprs parts(builders_.size(), results);
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      for (std::size_t j = 0; j < groups_[i].size(); ++j) {
        const auto own_value = [&](const Expr& entry) { return entry[1][j]; };
        parts[groups_[i][j]] = groups_[i].size() == 1
                                   ? results[i]
                                   : with_values(results[i], ops::map(entries(results[i]), own_value));
      }
    }
    return tuple(std::move(parts));
  }

  const For& loop_;
  Exprs builders_;
  ExprMap<Expr> definitions_;
  std::vector<const MakeStruct*> endings_;
  std::vector<Group> groups_;
};

}  // namespace

Expr join_dictionaries(const Expr& program) {
  if (!traits(program).has_loop) return program;
  Expr rewritten = map_children(program, join_dictionaries);
  const For* loop = whole_loop(rewritten);
  const auto* builders = loop == nullptr ? nullptr : loop->builder.as<MakeStruct>();
  if (builders == nullptr) return rewritten;
  return Joiner(*loop, builders->values).join().value_or(rewritten);
}

}  // namespace spotweld::compiler
