#include <utility>

#include <spotweld/anndata.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/anndata_access.h"
#include "bindings/cpp/files/zarr_access.h"
#include "ir/core/build.h"
#include "runtime/jobs/anndata/concatenation.h"
#include "runtime/jobs/anndata/encoding.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/opening.h"
#include "runtime/jobs/anndata/replacement.h"
#include "runtime/jobs/anndata/selection.h"

namespace spotweld {
namespace {

namespace anndata = jobs::anndata;
using anndata::Element;
using detail::Access;
using detail::AnnAccess;
using detail::element_of;

std::vector<anndata::Member> members_of(const AnnElement::Members& given) {
  std::vector<anndata::Member> members;
  for (const auto& [name, element] : given) members.push_back({name, element_of(element)});
  return members;
}

anndata::Positions positions_of(const Element& root, std::size_t axis, const AnnKey& key,
                                const Context& context) {
  if (const auto* slice = std::get_if<Slice>(&key))
    return anndata::positions_for(root, axis,
                                  {.start = slice->start, .stop = slice->stop, .step = slice->step});
  return anndata::positions_for(root, axis, detail::unwrap(std::get<AnyLazy>(key)), Access::engine(context));
}

}  // namespace

AnnElement::AnnElement() : AnnElement(AnnAccess::wrap({})) {}

AnnElement::AnnElement(const AnyLazy& values, const Extents& shape, const Context& context)
    : AnnElement(
          AnnAccess::wrap(anndata::element_of(detail::unwrap(values), shape, Access::engine(context)))) {}

AnnElement::AnnElement(const AnyTensor& values, const Context& context)
    : AnnElement(values.flat(), values.shape(), context) {}

AnnElement AnnElement::categorical(const AnnElement& codes, const AnnElement& categories, bool is_ordered) {
  return AnnAccess::wrap(anndata::checked_categorical(element_of(codes), element_of(categories), is_ordered));
}

AnnElement AnnElement::table(const AnnElement& index, const Members& columns, const std::string& index_name) {
  return AnnAccess::wrap(anndata::checked_table(index_name, element_of(index), members_of(columns)));
}

AnnElement AnnElement::records(const Members& fields) {
  return AnnAccess::wrap(anndata::checked_records(members_of(fields)));
}

AnnElement AnnElement::mapping(const Members& members) {
  Element mapping = Element::mapping();
  for (const auto& [name, element] : members) mapping.set(name, element_of(element));
  return AnnAccess::wrap(std::move(mapping));
}

AnnElement::Kind AnnElement::kind() const {
  // clang-format off
  switch (element_of(*this).kind) {
    case Element::Kind::null: return Kind::null;
    case Element::Kind::sparse: return Kind::sparse;
    case Element::Kind::table: return Kind::table;
    case Element::Kind::mapping: return Kind::mapping;
    default: return Kind::array;
  }
  // clang-format on
}

Extents AnnElement::shape() const { return element_of(*this).shape; }

AnyLazy AnnElement::values(const Context& context) const {
  return detail::wrap(anndata::values_of(element_of(*this), Access::engine(context)));
}

AnyTensor AnnElement::tensor(const Context& context) const {
  if (kind() == Kind::sparse) anndata::refuse_element(element_of(*this), "a dense array");
  return {values(context), shape()};
}

AnyLazy AnnElement::matrix() const { return detail::wrap(anndata::matrix_of(element_of(*this))); }

std::vector<std::string> AnnElement::names() const {
  std::vector<std::string> names;
  for (const anndata::Member& member : element_of(*this).named()) names.push_back(member.name);
  return names;
}

bool AnnElement::contains(std::string_view name) const { return element_of(*this).find(name) != nullptr; }

AnnElement AnnElement::operator[](std::string_view name) const {
  return AnnAccess::wrap(element_of(*this).at(name, "AnnData").readable());
}

Array<std::string> AnnElement::index() const {
  if (kind() != Kind::table) anndata::refuse_element(element_of(*this), "a table");
  return Array<std::string>(detail::wrap(anndata::names_of(element_of(*this).labels(), "AnnData")));
}

bool AnnElement::is_categorical() const { return element_of(*this).kind == Element::Kind::categorical; }

Array<std::int32_t> AnnElement::codes() const {
  return Array<std::int32_t>(detail::wrap(anndata::codes_of(element_of(*this))));
}

AnnElement AnnElement::categories() const {
  if (!is_categorical()) anndata::refuse_element(element_of(*this), "a categorical");
  return AnnAccess::wrap(element_of(*this).labels());
}

AnnData::AnnData(Shape shape) : root_(AnnAccess::wrap(anndata::blank_root({shape.rows, shape.columns}))) {}

Shape AnnData::shape() const {
  const auto [cells, genes] = anndata::shape_of(element_of(root_));
  return {cells, genes};
}

AnnElement AnnData::part(std::string_view name) const {
  const anndata::Part* const known = anndata::find_part(name);
  if (known == nullptr || root_.contains(name)) return root_[name];
  return known->is_mapping ? AnnElement::mapping({}) : AnnElement();
}

std::optional<AnnData> AnnData::raw() const {
  std::optional<Element> raw = anndata::raw_of(element_of(root_));
  return raw ? std::optional(AnnAccess::wrap_root(std::move(*raw))) : std::nullopt;
}

AnnData AnnData::select(const AnnKey& cells, const AnnKey& genes, const Context& context) const {
  const Element& root = element_of(root_);
  return AnnAccess::wrap_root(anndata::selected(
      root, {positions_of(root, 0, cells, context), positions_of(root, 1, genes, context)}));
}

AnnData AnnData::replace(const std::string& part, const AnnElement& element) const {
  return AnnAccess::wrap_root(anndata::replaced(element_of(root_), part, std::nullopt, element_of(element)));
}

AnnData AnnData::replace(const std::string& part, const std::string& name, const AnnElement& element) const {
  return AnnAccess::wrap_root(anndata::replaced(element_of(root_), part, name, element_of(element)));
}

AnnData open_anndata(const std::filesystem::path& path, const OpenAnnDataOptions& options,
                     const Context& context) {
  return AnnAccess::wrap_root(anndata::open(path, options.sample, Access::engine(context)).root);
}

void write_anndata(const std::filesystem::path& path, const AnnData& cells,
                   const WriteAnnDataOptions& options, const Context& context) {
  const ZarrCompressor compressor =
      options.compressor.value_or(anndata::names_hdf5(path) ? ZarrCompressor::none : ZarrCompressor::blosc);
  anndata::write({path, detail::chunk_encoding(options.format, compressor, options.level), options.overwrite},
                 element_of(cells.parts()), Access::engine(context));
}

AnnData concat_anndata(const std::vector<AnnData>& datasets, const ConcatAnnDataOptions& options,
                       const Context& context) {
  std::vector<Element> roots;
  for (const AnnData& cells : datasets) roots.push_back(element_of(cells.parts()));
  return AnnAccess::wrap_root(anndata::concatenated(
      roots, {options.join == AnnJoin::outer, options.label, options.keys, options.index_unique},
      Access::engine(context)));
}

AnyLazy detail::inputs_of(const AnnData& cells) {
  return wrap(ir::tuple(anndata::graphs_in(element_of(cells.parts()))));
}

}  // namespace spotweld
