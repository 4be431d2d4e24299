// What operations need beyond a call by name: indexes, accumulators, generators, stages, and decoding
// results.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <spotweld/accumulate.h>
#include <spotweld/duplicate_stages.h>
#include <spotweld/lsh.h>
#include <spotweld/matrix.h>
#include <spotweld/minhash.h>
#include <spotweld/shingles.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

using In = const AnyLazy&;
using Sizes = std::pair<std::int64_t, std::int64_t>;

Bands bands_of(const Sizes& sizes) { return {sizes.first, sizes.second}; }

/// (whether units are characters, the size, the version)
using Shingling = std::tuple<bool, std::int64_t, int>;

ShingleOptions options_of(const Shingling& shingling) {
  const auto [is_by_character, size, version] = shingling;
  return {is_by_character ? ShingleUnit::character : ShingleUnit::word, size, version};
}

void add_accumulation(nb::module_& module) {
  nb::enum_<Missing>(module, "Missing").value("error", Missing::error).value("drop", Missing::drop);
  nb::class_<AccumulateOptions>(module, "AccumulateOptions").def(nb::init<Missing, bool, bool, int>());
  module.def(
      "index", [](In keys, const Context& context) -> AnyLazy { return Indexer(keys, context); },
      WithoutGil());
  module.def("accumulate_stream",
             [](In rows, In columns, nb::callable next, const Type& value,
                const AccumulateOptions& options) -> AnyLazy {
               const auto fetch = [source = share_with_threads(std::move(next))] {
                 return call_back<std::optional<AnyLazy>>(*source);
               };
               return accumulate(rows, columns, fetch, value.scalar(), options);
             });
  nb::class_<detail::Accumulator>(module, "Accumulator")
      .def("__init__",
           [](detail::Accumulator* self, In rows, In columns, const std::optional<Type>& value,
              const AccumulateOptions& options, const Context& context) {
             const GilRelease others_may_run;
             new (self) detail::Accumulator(
                 rows, columns, value ? std::optional(value->scalar()) : std::nullopt, options, context);
           })
      .def("append", &detail::Accumulator::append, WithoutGil())
      .def("finalize", &detail::Accumulator::finalize);
}

void add_matrices(nb::module_& module) {
  module.def("is_matrix", [](const Type& type) { return detail::matrix_kind(type).has_value(); });
  module.def(
      "decode_matrix",
      [](const Value& value) {
        const AnyCsr matrix = detail::decode_matrix(value);
        return std::tuple(matrix.indptr.value(), matrix.indices.value(), matrix.data,
                          Sizes(matrix.shape.rows, matrix.shape.columns), matrix.is_canonical);
      },
      WithoutGil());
}

void add_signatures(nb::module_& module) {
  nb::class_<WeightedMinHash>(module, "WeightedMinHash")
      .def(nb::init<std::int64_t, std::int64_t, std::uint32_t>(), WithoutGil())
      .def_static("deferred", &WeightedMinHash::deferred)
      .def_static("load", &WeightedMinHash::load, WithoutGil())
      .def_prop_ro("dim", &WeightedMinHash::dim)
      .def_prop_ro("samples", &WeightedMinHash::samples)
      .def_prop_ro("has_variables", &WeightedMinHash::has_variables)
      .def("save", &WeightedMinHash::save, WithoutGil())
      .def("variables",
           [](const WeightedMinHash& generator) {
             const auto [r, ln_c, beta] = generator.variables();
             return std::tuple(to_numpy(r), to_numpy(ln_c), to_numpy(beta));
           })
      .def("set_variables",
           [](WeightedMinHash& generator, nb::handle r, nb::handle ln_c, nb::handle beta) {
             generator.set_variables({dense_view(r), dense_view(ln_c), dense_view(beta)});
           })
      .def("sign",
           [](const WeightedMinHash& generator, In matrix, const std::optional<Sizes>& rows) -> AnyLazy {
             return rows ? generator(matrix, rows->first, rows->second) : generator(matrix);
           });
  module.def("load_signatures", load_signatures, WithoutGil());
  module.def(
      "save_signatures",
      [](const Value& value, const std::filesystem::path& path) {
        Codec<Signatures>::accepts(value.type()) ? value.as<Signatures>().save(path)
                                                 : value.as<SetSignatures>().save(path);
      },
      WithoutGil());
  module.def("view_signatures", [](nb::handle array) {
    const DenseArray words = dense_view(array);
    return words.shape.size() == 3 ? AnyLazy(lazy(Signatures(words))) : AnyLazy(lazy(SetSignatures(words)));
  });
  module.def("lsh_bands", [](double threshold, std::int64_t samples, bool wants_recall) {
    const Bands bands = lsh_bands(threshold, samples, wants_recall ? BandRule::recall : BandRule::balanced);
    return Sizes(bands.count, bands.size);
  });
}

void add_duplicates(nb::module_& module) {
  using detail::DuplicateStages;
  nb::class_<DuplicateStages>(module, "DuplicateStages")
      .def_static("exact",
                  [](double threshold, const Shingling& shingling, std::int64_t samples, std::uint32_t seed) {
                    return DuplicateStages::exact("near_duplicates", threshold,
                                                  {options_of(shingling), samples, seed});
                  })
      .def_static("estimated",
                  [](double threshold, const Sizes& bands) {
                    return DuplicateStages::estimated("lsh_clusters", threshold, bands_of(bands));
                  })
      .def("bands",
           [](const DuplicateStages& stages) { return Sizes(stages.bands().count, stages.bands().size); })
      .def("sign", [](const DuplicateStages& stages, In texts) -> AnyLazy { return stages.sign(texts); })
      .def("take",
           [](const DuplicateStages& stages, In texts, In rows) -> AnyLazy {
             return stages.take(texts, rows);
           })
      .def("families",
           [](const DuplicateStages& stages, In signatures, std::int64_t shard,
              std::int64_t shards) -> AnyLazy { return stages.families(signatures, shard, shards); })
      .def("keepers",
           [](const DuplicateStages& stages, In signatures, In families, const std::optional<AnyLazy>& texts)
               -> AnyLazy { return stages.keepers(signatures, families, texts); });
}

}  // namespace

void add_stateful(nb::module_& module) {
  add_accumulation(module);
  add_matrices(module);
  add_signatures(module);
  add_duplicates(module);
}

}  // namespace spotweld::python
