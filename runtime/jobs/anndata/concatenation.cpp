#include "runtime/jobs/anndata/concatenation.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "ir/data/leaves.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/registry.h"
#include "ir/ops/scalar/coercion.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/graph/strings.h"
#include "runtime/jobs/anndata/comparison.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/replacement.h"
#include "runtime/jobs/anndata/stacking.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
using Places = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
namespace ops = ir::ops;

constexpr const char* kConcat = "concat_anndata";

// The genes of the result, and where each dataset has them.
struct Genes {
  Names names;
  std::vector<Positions> picks;
};

// As in pandas, an intersection has the first's order, and a union is sorted unless all are equal.
Genes joined_genes(const std::vector<Names>& lists, bool is_outer) {
  if (std::ranges::count(lists, lists.front()) == std::ssize(lists))
    return {lists.front(), std::vector<Positions>(lists.size())};
  std::vector<std::unordered_map<std::string, std::int64_t>> indices(lists.size());
  std::set<std::string> all;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    for (const std::string& name : lists[i]) {
      if (is_outer) all.insert(name);
      if (indices[i].emplace(name, indices[i].size()).second) continue;
      throw Error(
          ErrorCode::invalid_value, kConcat,
          fmt::format("dataset {} has several genes called {}\n  hint: give them distinct names, such as "
                      "their ids, with replace and var_names",
                      i, io::excerpt(name)));
    }
  }
  Genes genes{is_outer ? Names(all.begin(), all.end()) : lists.front()};
  for (const auto& index : indices) {
    if (!is_outer) std::erase_if(genes.names, [&](const std::string& name) { return !index.contains(name); });
  }
  for (const auto& index : indices) {
    Places places;
    for (const std::string& name : genes.names)
      places.push_back(index.contains(name) ? index.at(name) : kAbsent);
    genes.picks.push_back(std::make_shared<const Places>(std::move(places)));
  }
  return genes;
}

// One column that has each gene's value from whichever dataset has one, unless two of those differ.
std::optional<Element> merged_column(const std::vector<Member>& columns, runtime::Engine& engine) {
  std::optional<Expr> merged;
  for (Element column : std::views::transform(columns, &Member::element)) {
    if (column.blocks.empty()) return std::nullopt;
    column.is_ordered = false;
    const Expr values = ops::map(values_of(column, engine), ops::to_nullable);
    if (merged && merged->type() != values.type()) return std::nullopt;
    const Expr pairs = ir::zip({merged.value_or(values), values});
    const Expr conflicts = ops::count_if(pairs, [](const Expr& pair) {
      const ir::Exprs both = {ir::field(pair, 0), ir::field(pair, 1)};
      return ops::is_valid(both[0]) & ops::is_valid(both[1]) &
             (ops::call_on_values("notdistinct", both) == 0);
    });
    if (engine.evaluate(conflicts).integer() > 0) return std::nullopt;
    merged = evaluated(
        ops::map(pairs,
                 [](const Expr& pair) { return ops::coalesce(ir::field(pair, 0), ir::field(pair, 1)); }),
        engine);
  }
  const Element& first = columns.front().element;
  if (first.kind == Kind::categorical) return categorized(*merged, first.shape[0], engine);
  const bool has_nulls = engine.evaluate(ops::count_if(*merged, ops::is_null)).integer() > 0;
  return Element::of(has_nulls ? *merged : ops::map(*merged, ops::payload), first.shape);
}

class Concatenator {
 public:
  Concatenator(const std::vector<Element>& roots, const Concatenation& options, std::string prefix,
               runtime::Engine& engine)
      : roots_(roots), options_(options), prefix_(std::move(prefix)), engine_(engine) {
    std::vector<Names> lists;
    for (const Element& root : roots_) lists.push_back(evaluated_names(*root.find("var"), kConcat, engine_));
    genes_ = joined_genes(lists, options_.is_outer);
  }

  [[nodiscard]] Element whole() const {
    Element root = Element::mapping();
    for (const std::string& name : member_names(in_each([](const Element& each) { return &each; }))) {
      const Part* const part = find_part(name);
      const std::vector<const Element*> found = in_each([&](const Element& each) { return each.find(name); });
      if (name == kRaw) continue;
      if (part == nullptr) refuse_concatenating(prefix_ + name, "it is no part of AnnData's format");
      root.set(name, joined_part(*part, found));
    }
    return root;
  }

 private:
  template <class Find>
  std::vector<const Element*> in_each(const Find& find) const {
    std::vector<const Element*> found;
    for (const Element& root : roots_) found.push_back(find(root));
    return found;
  }

  [[nodiscard]] Element joined_part(const Part& part, const std::vector<const Element*>& found) const {
    const std::string path = prefix_ + std::string(part.name);
    if (!part.is_mapping && part.axes[0] == Along::cells) return of_cells(part, found, path);
    for (const Element* each : found) {
      if (each != nullptr && each->kind == Kind::unreadable) return *each;
    }
    Element whole = part.is_mapping ? Element::mapping() : gene_table(found);
    const Names names = member_names(found);
    for (const std::string& name : names) {
      std::vector<const Element*> members;
      for (const Element* each : found) members.push_back(each != nullptr ? each->find(name) : nullptr);
      if (part.axes[0] == Along::cells) {
        whole.set(name, of_cells(part, members, fmt::format("{}/{}", path, name)));
        continue;
      }
      for (Member& kept : of_genes(part, members, name)) {
        if (kept.name != name &&
            (std::ranges::count(names, kept.name) > 0 || whole.find(kept.name) != nullptr))
          refuse_concatenating(path + '/' + kept.name, "the name is needed for one dataset's " + name);
        whole.set(kept.name, std::move(kept.element));
      }
    }
    return whole;
  }

  [[nodiscard]] Element gene_table(const std::vector<const Element*>& tables) const {
    return Element::table(tables.front()->members.front().name, strings_element(genes_.names), {});
  }

  // Each dataset's cells have their own columns of obsp.
  [[nodiscard]] Positions own_cells(std::size_t dataset) const {
    Places places;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      const std::int64_t count = shape_of(roots_[i])[0];
      const auto first = places.insert(places.end(), count, kAbsent);
      if (i == dataset) std::iota(first, places.end(), 0);
    }
    return std::make_shared<const Places>(std::move(places));
  }

  [[nodiscard]] Element of_cells(const Part& part, const std::vector<const Element*>& found,
                                 const std::string& path) const {
    const bool is_graph = part.axes[1] == Along::cells;
    const bool is_sparse = is_graph || std::ranges::any_of(found, [](const Element* each) {
                             return each != nullptr && each->kind == Kind::sparse;
                           });
    std::vector<Rows> parts;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      Rows& rows = parts.emplace_back(Rows{shape_of(roots_[i])[0]});
      if (found[i] == nullptr) {
        if (!options_.is_outer && !is_graph)
          refuse_concatenating(path,
                               fmt::format("dataset {} lacks it, and only an outer join fills it in", i));
        continue;
      }
      const bool converts = is_sparse && found[i]->kind == Kind::array && found[i]->shape.size() == 2;
      const Positions columns = is_graph                       ? own_cells(i)
                                : part.axes[1] == Along::genes ? genes_.picks[i]
                                                               : nullptr;
      rows.element = spread(converts ? Element::of(matrix_of(*found[i]), found[i]->shape) : *found[i],
                            {nullptr, columns});
    }
    return stacked(parts, path, engine_);
  }

  // What the datasets agree on is kept once. Otherwise each one's is, under a name that ends in its key.
  [[nodiscard]] std::vector<Member> of_genes(const Part& part, const std::vector<const Element*>& found,
                                             const std::string& name) const {
    std::vector<Member> each;
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      const auto along = [&](Along axis) { return axis == Along::genes ? genes_.picks[i] : nullptr; };
      if (found[i] != nullptr)
        each.push_back(
            {name + '-' + options_.keys[i], spread(*found[i], {along(part.axes[0]), along(part.axes[1])})});
    }
    const auto agrees = [&](const Member& other) {
      return are_same(each.front().element, other.element, engine_);
    };
    if (std::all_of(each.begin() + 1, each.end(), agrees)) return {{name, each.front().element}};
    if (std::optional<Element> column = part.is_mapping ? std::nullopt : merged_column(each, engine_))
      return {{name, std::move(*column)}};
    return each;
  }

  const std::vector<Element>& roots_;
  const Concatenation& options_;
  std::string prefix_;
  runtime::Engine& engine_;
  Genes genes_;
};

Element labelled(const Element& root, const Concatenation& options, std::size_t dataset) {
  const Extents shape = {shape_of(root)[0]};
  Element changed = root;
  if (options.label) {
    if (root.find("obs")->find(*options.label) != nullptr)
      refuse_concatenating("obs/" + *options.label, "the label would replace this column");
    const Expr number = ops::number_input(static_cast<std::int32_t>(dataset));
    const Expr codes = ops::map(ir::range(ops::number_input(shape[0])), [&](const Expr&) { return number; });
    changed = replaced(changed, "obs", options.label,
                       Element::categorical(Element::of(codes, shape), strings_element(options.keys), false));
  }
  if (!options.index_unique) return changed;
  const Expr suffix = ir::input(runtime::string_vector({*options.index_unique + options.keys[dataset]}).at(0),
                                Type::string());
  const Expr names = ops::map(names_of(root.find("obs")->labels(), kConcat), [&](const Expr& name) {
    return ops::call_on_values("concat", {name, suffix});
  });
  return replaced(changed, "obs_names", std::nullopt, Element::of(names, shape));
}

}  // namespace

Element concatenated(const std::vector<Element>& given, Concatenation options, runtime::Engine& engine) {
  if (given.empty()) throw Error(ErrorCode::invalid_value, kConcat, "takes one dataset or more");
  if (options.keys.empty()) {
    for (std::size_t i = 0; i < given.size(); ++i) options.keys.push_back(std::to_string(i));
  }
  if (options.keys.size() != given.size() ||
      std::set(options.keys.begin(), options.keys.end()).size() != given.size())
    throw Error(ErrorCode::invalid_value, kConcat,
                fmt::format("the {} datasets need as many distinct keys", given.size()));
  std::vector<Element> roots;
  std::vector<Element> raws;
  for (const Element& root : given) {
    roots.push_back(labelled(root, options, roots.size()));
    if (std::optional<Element> raw = raw_of(root)) {
      raw->find("obs")->members.resize(1);
      raws.push_back(std::move(*raw));
    }
  }
  if (!raws.empty() && raws.size() < roots.size())
    refuse_concatenating(kRaw, "only some of the datasets have it");
  const Element whole = Concatenator(roots, options, "", engine).whole();
  return replaced(whole, kRaw, std::nullopt,
                  raws.empty() ? Element() : Concatenator(raws, options, "raw/", engine).whole());
}

}  // namespace spotweld::jobs::anndata
