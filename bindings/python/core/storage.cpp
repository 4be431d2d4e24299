// zarr arrays, AnnData stores and Fast-LLM datasets.

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <spotweld/anndata.h>
#include <spotweld/dataset.h>
#include <spotweld/npy.h>
#include <spotweld/zarr.h>

#include "bindings/python/core/watched.h"

namespace spotweld::python {
namespace {

using Path = std::filesystem::path;
using Extents = std::vector<std::int64_t>;

void add_zarr(nb::module_& module) {
  nb::enum_<ZarrCompressor>(module, "Compressor")
      .value("none", ZarrCompressor::none)
      .value("zstd", ZarrCompressor::zstd)
      .value("gzip", ZarrCompressor::gzip)
      .value("zlib", ZarrCompressor::zlib)
      .value("blosc", ZarrCompressor::blosc);
  nb::class_<Slice>(module, "Slice")
      .def(nb::init<std::optional<std::int64_t>, std::optional<std::int64_t>, std::int64_t>());
  nb::class_<ZarrArray>(module, "ZarrArray")
      .def("type", [](const ZarrArray& array,
                      Call& call) { return interruptible(call, [&] { return array.type(); }); })
      .def("shape", [](const ZarrArray& array,
                       Call& call) { return interruptible(call, [&] { return array.shape(); }); })
      .def("chunks", [](const ZarrArray& array,
                        Call& call) { return interruptible(call, [&] { return array.chunks(); }); })
      .def("attributes", [](const ZarrArray& array,
                            Call& call) { return interruptible(call, [&] { return array.attributes(); }); })
      .def("field", &ZarrArray::field, WithoutGil())
      .def("read", [](const ZarrArray& array, const Selection& selection,
                      Call& call) { return interruptible(call, [&] { return array.read(selection); }); })
      .def("write", [](const ZarrArray& array, const Selection& selection, const AnyLazy& values,
                       const Context& context,
                       Call& call) { interruptible(call, [&] { array.write(selection, values, context); }); })
      .def("append",
           [](const ZarrArray& array, const AnyLazy& values, const Extents& shape, std::int64_t axis,
              const Context& context, Call& call) {
             return interruptible(call, [&] { return array.append_block(values, shape, axis, context); });
           })
      .def("resize", [](const ZarrArray& array, const Extents& shape, const Context& context, Call& call) {
        interruptible(call, [&] { array.resize(shape, context); });
      });
  module.def("open_zarr", [](const Path& path, bool writes, Call& call) {
    return interruptible(call,
                         [&] { return open_zarr(path, writes ? ZarrMode::read_write : ZarrMode::read); });
  });
  module.def("is_url", &detail::is_url);
  nb::class_<RemoteOptions>(module, "RemoteOptions")
      .def(nb::init<>())
      .def_rw("access_key_id", &RemoteOptions::access_key_id)
      .def_rw("secret_access_key", &RemoteOptions::secret_access_key)
      .def_rw("session_token", &RemoteOptions::session_token)
      .def_rw("region", &RemoteOptions::region)
      .def_rw("endpoint", &RemoteOptions::endpoint)
      .def_rw("anonymous", &RemoteOptions::anonymous)
      .def_rw("headers", &RemoteOptions::headers)
      .def_rw("query", &RemoteOptions::query)
      .def_rw("ca_bundle", &RemoteOptions::ca_bundle)
      .def_rw("timeout", &RemoteOptions::timeout)
      .def_rw("retries", &RemoteOptions::retries)
      .def_rw("requests", &RemoteOptions::requests);
  module.def("set_remote_options", &set_remote_options, nb::arg(), nb::arg().none());
  module.def("create_zarr", [](const Path& path, const Extents& shape, const Extents& chunks,
                               const Type& type, const std::optional<Value>& fill, std::optional<int> format,
                               ZarrCompressor compressor, std::optional<int> level, const Extents& shards,
                               const std::string& attributes, bool overwrite, Call& call) {
    interruptible(call, [&] {
      create_zarr(path, {shape, chunks, type, fill, format, compressor, level, shards, ZarrOrder::c,
                         attributes, overwrite});
    });
  });
  module.def("from_numpy_times", &detail::from_numpy_times);
  module.def("store_versions", &detail::store_versions);
  module.def("require_store_versions", &detail::require_store_versions);

  module.def("group_attributes", [](const Path& path, Call& call) {
    return interruptible(call, [&] { return open_zarr_group(path).attributes(); });
  });
  module.def("open_csr", [](const Path& path, Call& call) {
    return interruptible(call, [&] { return open_csr(open_zarr_group(path)); });
  });
  module.def("obs_names", [](const Path& path, Call& call) {
    return interruptible(call, [&]() -> AnyLazy { return obs_names(open_zarr_group(path)); });
  });
  module.def("var_names", [](const Path& path, Call& call) {
    return interruptible(call, [&]() -> AnyLazy { return var_names(open_zarr_group(path)); });
  });
  module.def("write_csr",
             [](const Path& path, const AnyLazy& matrix, bool overwrite, const Context& context, Call& call) {
               interruptible(call, [&] { write_csr(path, matrix, {.overwrite = overwrite}, context); });
             });
}

auto counts_of(const DatasetMetadata& metadata) {
  return std::tuple(metadata.num_documents, metadata.num_tokens, metadata.num_ranges);
}

void add_datasets(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def("tokens", &Dataset::tokens)
      .def("get_document", &Dataset::get_document)
      .def("ranges",
           [](const Dataset& dataset, std::string_view section) -> AnyLazy {
             return dataset.section(section).ranges();
           })
      .def("get_ranges",
           [](const Dataset& dataset, std::string_view section, std::int64_t index, std::int64_t begin,
              std::int64_t end) -> AnyLazy {
             return dataset.section(section).get_document(index, begin, end);
           })
      .def("metadata", [](const Dataset& dataset) { return counts_of(dataset.metadata()); })
      .def("get_split", [](const Dataset& dataset, std::int64_t begin, std::int64_t end) {
        return counts_of(dataset.get_split(begin, end));
      });
  module.def("open_dataset", open_dataset, WithoutGil());
  module.def("write_dataset",
             [](const Path& path, const AnyLazy& tokens, const std::map<std::string, AnyLazy>& ranges,
                const Context& context, Call& call) {
               std::vector<std::string> sections;
               for (const auto& [name, documents] : ranges) sections.push_back(name);
               interruptible(call, [&] {
                 DatasetWriter writer(path, tokens.type().element().element().scalar(), sections, context);
                 writer.append(tokens, ranges);
                 writer.commit();
               });
             });
}

}  // namespace

void add_storage(nb::module_& module) {
  add_zarr(module);
  add_datasets(module);
}

}  // namespace spotweld::python
