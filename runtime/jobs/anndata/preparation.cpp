#include "runtime/jobs/anndata/preparation.h"

#include <string_view>

#include <fmt/core.h>

#include "ir/ops/sequence/sequences.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
namespace ops = ir::ops;

// Both containers take the same names, so that either can be turned into the other.
bool is_storable_name(const std::string& name, bool may_have_slashes) {
  const std::string steps = '/' + name + '/';
  for (const std::string_view part : {"//", "/./", "/../", "/zarr.json/", "/.z", "/.spotweld"}) {
    if (steps.find(part) != std::string::npos) return false;
  }
  return name.find('\0') == std::string::npos && !io::find_invalid_utf8(name) &&
         (may_have_slashes || name.find('/') == std::string::npos);
}

void check_member(const Element& element, const std::string& path, const std::string& file) {
  try {
    (void)element.readable();
  } catch (const Error& error) {
    io::fail(
        file,
        "cannot copy " + path + ": " + error.what() + "\n  hint: to leave it out, remove it with replace",
        error.code());
  }
  if (element.kind == Kind::array) {
    const Type& type = element.item_type().non_null();
    if (!type.is_scalar() && !type.is_string() && !type.is(LogicalKind::f16)) {
      io::fail(file,
               path + " holds " + type.to_string() +
                   ", which AnnData cannot store\n  hint: cast it to numbers or strings",
               ErrorCode::type_mismatch);
    }
  }
  for (const auto& [name, member] : element.members) {
    if (element.kind != Kind::records && !is_storable_name(name, element.kind == Kind::table))
      io::fail(file,
               (path.empty() ? "a part" : "a member of " + path) + " cannot be called " + io::excerpt(name));
    check_member(member, path.empty() ? name : fmt::format("{}/{}", path, name), file);
  }
}

void drop_unused(Element& column, Element* colours, runtime::Engine& engine) {
  const Expr codes = codes_of(column);
  const Expr used =
      evaluated(sorted_distinct(ops::filter(codes, [](const Expr& code) { return code >= 0; })), engine);
  const Extents shape = {evaluated_length(used, engine)};
  if (shape == column.labels().shape) return;
  if (colours != nullptr && colours->kind == Kind::array && colours->shape == column.labels().shape)
    *colours = Element::of(ops::gather(blocks_graph(*colours), used), shape);
  column = Element::categorical(Element::of(codes_among(used, codes), column.shape),
                                Element::of(ops::gather(blocks_graph(column.labels()), used), shape),
                                column.is_ordered);
}

}  // namespace

void check_storable(const Element& root, const std::string& file) { check_member(root, "", file); }

Element without_unused_categories(Element root, runtime::Engine& engine) {
  Element* const uns = root.find("uns");
  for (const char* table : {"obs", "var"}) {
    for (auto& [name, column] : root.find(table)->members) {
      if (column.kind == Kind::categorical && column.is_subset)
        drop_unused(column, uns != nullptr ? uns->find(name + "_colors") : nullptr, engine);
    }
  }
  return root;
}

}  // namespace spotweld::jobs::anndata
