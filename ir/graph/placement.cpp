#include "ir/graph/placement.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "ir/core/traverse.h"
#include "ir/data/value.h"

namespace spotweld::ir {
namespace {

/// How the paths from the root of a scope reach a node.
struct Reach {
  Placement placement;
  Traits traits;  ///< Of what is not bound further out.
  Paths paths;
  const Lambda* entrance = nullptr;  ///< The lambda that a path enters first.
  bool has_several_entrances = false;
  std::set<const Lambda*> sure_in;  ///< The lambdas, at any depth, that are sure to need it if they run.

  void add(const Reach& path) {
    placement.is_from_inside = true;
    paths.add(path.paths);
    has_several_entrances |= path.has_several_entrances || (entrance != nullptr && entrance != path.entrance);
    entrance = path.entrance;
    sure_in.insert(path.sure_in.begin(), path.sure_in.end());
  }
};

// A C++ number is a parameter of the program, but here its value is known.
bool divides_safely(const Expr& node, const Rewrite& resolve) {
  const auto* binary = node.as<Binary>();
  const Input* divisor = binary == nullptr ? nullptr : resolve(binary->right).as<Input>();
  return divisor != nullptr && divisor->value->scalar().bits != 0;
}

class Placer {
 public:
  explicit Placer(const Scope& scope) : scope_(scope) {}

  ExprMap<Placement> place() {
    for (const Expr& node : scope_.nodes) note_traits(node);
    reaches_[scope_.nodes.back()].placement.is_here = true;
    ExprMap<Placement> placements;
    for (const Expr& node : std::views::reverse(scope_.nodes)) {
      Reach& reach = reaches_[node];
      reach.placement.is_here = reach.placement.is_here || moves_out(node, reach);
      pass_on(node, reach);
      placements.emplace(node, reach.placement);
    }
    return placements;
  }

 private:
  struct Branch {
    const Lambda* other;
    const Reach* choice;
  };

  void note_traits(const Expr& node) {
    Traits own = divides_safely(node, scope_.resolve) ? Traits() : own_traits(node.data().node);
    for_each_child(node, [&](const Expr& child) {
      const Traits& inner = reaches_[scope_.resolve(child)].traits;
      own.may_fail |= inner.may_fail;
      own.has_loop |= inner.has_loop;
    });
    reaches_[node].traits = own;
  }

  // What both branches of a choice need is needed wherever the choice is. Gives whether that is here.
  bool is_sure(Reach& reach) const {
    for (std::vector<const Lambda*> pending(reach.sure_in.begin(), reach.sure_in.end()); !pending.empty();) {
      const auto branch = branches_.find(pending.back());
      pending.pop_back();
      if (branch == branches_.end() || !reach.sure_in.contains(branch->second.other)) continue;
      if (branch->second.choice->placement.is_here) return true;
      for (const Lambda* outer : branch->second.choice->sure_in) {
        if (reach.sure_in.insert(outer).second) pending.push_back(outer);
      }
    }
    return false;
  }

  bool moves_out(const Expr& node, Reach& reach) const {
    if (!can_have_name(node) || !scope_.is_closed(node)) return false;
    if (is_sure(reach) || reach.paths.let_out(node, reach.traits)) return true;
    return !reach.traits.may_fail &&
           (reach.has_several_entrances || (scope_.flattens && !reach.traits.has_loop));
  }

  void pass_on(const Expr& node, const Reach& reach) {
    const bool is_here = reach.placement.is_here;
    // A range has no name, so each of its uses reads its bounds again.
    const bool is_range = node.as<Range>() != nullptr;
    const auto* choice = node.as<If>();
    if (choice != nullptr) {
      branches_.insert(
          {{&choice->on_true, {&choice->on_false, &reach}}, {&choice->on_false, {&choice->on_true, &reach}}});
    }
    const auto through_operand = [&](const Expr& operand) {
      Reach& next = reaches_[scope_.resolve(operand)];
      next.placement.uses += is_range ? reach.placement.uses : 1;
      next.placement.is_here |= is_here;
      if (!is_here || (is_range && reach.placement.is_from_inside)) next.add(reach);
    };
    const auto through_lambda = [&](const Lambda& lambda) {
      Reach path = is_here ? Reach{.paths = Paths::first_into(node, lambda), .entrance = &lambda} : reach;
      path.paths = path.paths.through(node);
      path.sure_in = {&lambda};
      reaches_[scope_.resolve(lambda.body)].add(path);
    };
    for_each_part(node.data().node, through_operand, through_lambda);
    const auto* block = node.as<Let>();
    for (std::size_t i = 0; block != nullptr && i < block->bindings.size(); ++i) {
      // Nothing else need read it, and its checks must still run.
      const Expr& value = block->bindings[i].value;
      reaches_[scope_.resolve(value)].placement.uses += traits(value).has_check ? 1 : -1;
    }
  }

  const Scope& scope_;
  ExprMap<Reach> reaches_;
  std::map<const Lambda*, Branch> branches_;
};

}  // namespace

Paths Paths::first_into(const Expr& node, const Lambda& lambda) {
  const std::uint64_t began = node.as<If>() != nullptr ? 0 : lambda.parameters.back().data().serial;
  return {began, began, true};
}

Paths Paths::through(const Expr& node) const {
  if (node.as<If>() == nullptr) return *this;
  return {function_began, node.data().serial < own_guards_began ? 0 : own_guards_began, false};
}

bool Paths::let_out(const Expr& node, const Traits& traits) const {
  if (!traits.may_fail) return function_began != 0;
  if (is_unguarded) return is_bulky(node) || traits.has_loop;
  return is_bulky(node) && node.data().serial < own_guards_began;
}

ExprMap<Placement> find_placements(const Scope& scope) { return Placer(scope).place(); }

}  // namespace spotweld::ir
