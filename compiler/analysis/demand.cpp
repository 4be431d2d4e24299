#include "compiler/analysis/demand.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/merges.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

/// Works backward, so that all is known of a variable by the time its binding is reached.
class DemandFinder {
 public:
  void visit(const Expr& expr, const Demand& demand) {
    std::visit([&](const auto& node) { visit(expr, node, demand); }, expr.data().node);
  }

  ExprMap<Demand> results;

 private:
  void read_whole(const Expr& expr) { visit(expr, Demand::whole()); }
  void read_elements(const Expr& vector, Demand element) {
    visit(vector, Demand::of_part(0, std::move(element)));
  }

  void visit(const Expr& expr, const auto& /*node*/, const Demand& demand) {
    if (!demand.is_whole() && whole_loop(expr) != nullptr) results.emplace(expr, demand);
    for_each_child(expr, [this](const Expr& child) { read_whole(child); });
  }

  void visit(const Expr& expr, const Variable& /*node*/, const Demand& demand) {
    variables_[expr].add(demand);
  }
  void visit(const Expr& /*expr*/, const Length& node, const Demand& /*demand*/) {
    read_elements(node.vector, {});
  }
  void visit(const Expr& /*expr*/, const Entries& node, const Demand& demand) {
    read_elements(node.dictionary, demand[0]);
  }
  void visit(const Expr& /*expr*/, const GetField& node, const Demand& demand) {
    visit(node.structure, Demand::of_part(node.index, demand));
  }

  void visit(const Expr& /*expr*/, const Let& node, const Demand& demand) {
    visit(node.body, demand);
    for (std::size_t i = node.bindings.size(); i-- > 0;)
      visit(node.bindings[i].value, variables_[node.bindings[i].variable]);
  }

  void visit(const Expr& /*expr*/, const MakeStruct& node, const Demand& demand) {
    for (std::size_t i = 0; i < node.values.size(); ++i) visit(node.values[i], demand[i]);
  }

  void visit(const Expr& /*expr*/, const Zip& node, const Demand& demand) {
    for (std::size_t i = 0; i < node.vectors.size(); ++i) read_elements(node.vectors[i], demand[0][i]);
  }

  void visit(const Expr& /*expr*/, const Lookup& node, const Demand& demand) {
    read_elements(node.vector, demand);
    read_whole(node.index);
  }

  void visit(const Expr& /*expr*/, const Slice& node, const Demand& demand) {
    read_elements(node.vector, demand[0]);
    read_whole(node.start);
    read_whole(node.size);
  }

  void visit(const Expr& /*expr*/, const Find& node, const Demand& /*demand*/) {
    read_elements(node.dictionary, {});
    read_whole(node.key);
  }

  void visit(const Expr& /*expr*/, const For& node, const Demand& /*demand*/) {
    read_whole(node.body.body);
    read_whole(node.builder);
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      read_elements(node.inputs[i], variables_[node.element(i)]);
  }

  ExprMap<Demand> variables_;
};

}  // namespace

Demand Demand::whole() {
  Demand demand;
  demand.extent_ = Extent::whole;
  return demand;
}

Demand Demand::of_part(std::size_t index, Demand part) {
  Demand demand;
  demand.extent_ = Extent::parts;
  demand.parts_.resize(index);
  demand.parts_.push_back(std::move(part));
  return demand;
}

Demand Demand::operator[](std::size_t index) const {
  if (is_whole()) return whole();
  return index < parts_.size() ? parts_[index] : Demand();
}

void Demand::add(const Demand& other) {
  extent_ = std::max(extent_, other.extent_);
  parts_.resize(std::max(parts_.size(), other.parts_.size()));
  for (std::size_t i = 0; i < other.parts_.size(); ++i) parts_[i].add(other.parts_[i]);
}

ExprMap<Demand> demand_on_results(const Expr& program) {
  DemandFinder finder;
  finder.visit(program, Demand::whole());
  return std::move(finder.results);
}

}  // namespace spotweld::compiler
