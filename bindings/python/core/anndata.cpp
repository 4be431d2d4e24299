// AnnData.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include <spotweld/anndata.h>

#include "bindings/python/core/watched.h"

namespace spotweld::python {
namespace {

using Text = std::optional<std::string>;

void add_elements(nb::module_& module) {
  nb::enum_<AnnElement::Kind>(module, "AnnKind")
      .value("null", AnnElement::Kind::null)
      .value("array", AnnElement::Kind::array)
      .value("sparse", AnnElement::Kind::sparse)
      .value("table", AnnElement::Kind::table)
      .value("mapping", AnnElement::Kind::mapping);
  nb::class_<AnnElement>(module, "AnnElement")
      .def(nb::init<>())
      .def_static(
          "of",
          [](const AnyLazy& values, const std::vector<std::int64_t>& shape, const Context& context,
             Call& call) { return interruptible(call, [&] { return AnnElement(values, shape, context); }); })
      .def_static("categorical", &AnnElement::categorical)
      .def_static("table", &AnnElement::table)
      .def_static("records", &AnnElement::records)
      .def_static("mapping", &AnnElement::mapping)
      .def_prop_ro("kind", &AnnElement::kind)
      .def_prop_ro("shape", &AnnElement::shape)
      .def("values", &AnnElement::values, WithoutGil())
      .def("names", &AnnElement::names)
      .def("contains", &AnnElement::contains)
      .def("at", &AnnElement::operator[])
      .def("index", [](const AnnElement& table) -> AnyLazy { return table.index(); })
      .def("codes", [](const AnnElement& column) -> AnyLazy { return column.codes(); })
      .def("categories", &AnnElement::categories);
}

}  // namespace

void add_anndata(nb::module_& module) {
  add_elements(module);
  nb::class_<AnnData>(module, "AnnData")
      .def_static("blank", [](std::int64_t cells, std::int64_t genes) { return AnnData({cells, genes}); })
      .def_prop_ro("shape",
                   [](const AnnData& cells) { return std::pair(cells.shape().rows, cells.shape().columns); })
      .def("part", &AnnData::part)
      .def("parts", [](const AnnData& cells) { return cells.parts(); })
      .def("raw", &AnnData::raw)
      .def("inputs", &detail::inputs_of)
      .def("select",
           [](const AnnData& all, const AnnKey& cells, const AnnKey& genes, const Context& context,
              Call& call) { return interruptible(call, [&] { return all.select(cells, genes, context); }); })
      .def("replace", nb::overload_cast<const std::string&, const AnnElement&>(&AnnData::replace, nb::const_))
      .def("replace_member", nb::overload_cast<const std::string&, const std::string&, const AnnElement&>(
                                 &AnnData::replace, nb::const_));
  module.def("open_anndata",
             [](const std::filesystem::path& path, const Text& sample, const Context& context, Call& call) {
               return interruptible(call, [&] { return open_anndata(path, {sample}, context); });
             });
  module.def("write_anndata", [](const std::filesystem::path& path, const AnnData& cells,
                                 std::optional<ZarrCompressor> compressor, std::optional<int> level,
                                 std::optional<int> format, bool overwrite, const Context& context,
                                 Call& call) {
    interruptible(call, [&] { write_anndata(path, cells, {compressor, level, format, overwrite}, context); });
  });
  module.def("concat_anndata", [](const std::vector<AnnData>& datasets, bool is_outer, const Text& label,
                                  const std::vector<std::string>& keys, const Text& index_unique,
                                  const Context& context, Call& call) {
    const AnnJoin join = is_outer ? AnnJoin::outer : AnnJoin::inner;
    return interruptible(
        call, [&] { return concat_anndata(datasets, {join, label, keys, index_unique}, context); });
  });
}

}  // namespace spotweld::python
