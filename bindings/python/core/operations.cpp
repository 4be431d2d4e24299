// Indexes, sparse matrices, signatures and ranges.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <spotweld/accumulate.h>
#include <spotweld/duplicate_stages.h>
#include <spotweld/lsh.h>
#include <spotweld/matrix.h>
#include <spotweld/minhash.h>
#include <spotweld/packing.h>
#include <spotweld/shingles.h>

#include "bindings/python/core/core.h"

namespace spotweld::python {
namespace {

using In = const AnyLazy&;
using Sizes = std::pair<std::int64_t, std::int64_t>;

Shape shape_of(const Sizes& sizes) { return {sizes.first, sizes.second}; }
Bands bands_of(const Sizes& sizes) { return {sizes.first, sizes.second}; }
std::optional<Bands> bands_of(const std::optional<Sizes>& sizes) {
  return sizes ? std::optional(bands_of(*sizes)) : std::nullopt;
}

/// (whether units are characters, the size, the version)
using Shingling = std::tuple<bool, std::int64_t, int>;

ShingleOptions options_of(const Shingling& shingling) {
  const auto [is_by_character, size, version] = shingling;
  return {is_by_character ? ShingleUnit::character : ShingleUnit::word, size, version};
}

void add_accumulation(nb::module_& module) {
  nb::enum_<Missing>(module, "Missing")
      .value("mark", Missing::mark)
      .value("error", Missing::error)
      .value("drop", Missing::drop);
  nb::class_<AccumulateOptions>(module, "AccumulateOptions").def(nb::init<Missing, bool, bool, int>());
  module.def("reindex", detail::reindex);
  module.def(
      "index", [](In keys, const Context& context) -> AnyLazy { return Indexer(keys, context); },
      WithoutGil());
  module.def("accumulate", detail::accumulate);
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
  module.def("csr", [](In indptr, In indices, In data, const Sizes& shape) {
    return detail::csr(indptr, indices, data, shape_of(shape));
  });
  module.def("scatter_csr", [](In entries, const Sizes& shape) {
    return detail::scatter_csr(entries, shape_of(shape), {});
  });
  module.def("from_dense",
             [](In values, const Sizes& shape) { return detail::from_dense(values, shape_of(shape)); });
  module.def("slice_rows", detail::slice_rows);
  module.def("take_rows", detail::take_rows);
  module.def("take_columns", detail::take_columns);
  module.def("take_cells", detail::take_cells);
  module.def("sort_indices", detail::sort_indices);
  module.def("sum_duplicates", detail::sum_duplicates);
  module.def("transpose", detail::transpose);
  module.def("to_dense", detail::to_dense);
  module.def("to_entries", detail::to_entries);
  module.def("map_entries", tracing(detail::map_entries));
  module.def("filter_entries", tracing(detail::filter_entries));
  module.def("row_sums", detail::row_sums);
  module.def("column_sums", detail::column_sums);
  module.def("scale_rows", detail::scale_rows);
  module.def("normalize_rows", detail::normalize_rows);
  module.def("matvec", detail::matvec);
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
  module.def("token_minhash", [](In rows, std::int64_t samples, std::uint32_t seed) -> AnyLazy {
    return TokenMinHash(samples, seed)(rows);
  });
  module.def("minhash",
             [](In sets, std::int64_t samples, std::uint32_t seed, bool is_legacy,
                const std::optional<Shingling>& shingling) -> AnyLazy {
               const MinHash generator(samples, seed,
                                       is_legacy ? MinHashScheme::legacy : MinHashScheme::affine32);
               return shingling ? generator(ShingleSets(sets, options_of(*shingling))) : generator(sets);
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
  module.def("shingles", [](In texts, const Shingling& shingling, bool is_wide) {
    const ShingleOptions options = options_of(shingling);
    return is_wide ? AnyLazy(shingles64(texts, options)) : AnyLazy(shingles(texts, options));
  });
  module.def("jaccard", [](In left, In right, In pairs) -> AnyLazy { return jaccard(left, right, pairs); });
  module.def("lsh_bands", [](double threshold, std::int64_t samples, bool wants_recall) {
    const Bands bands = lsh_bands(threshold, samples, wants_recall ? BandRule::recall : BandRule::balanced);
    return Sizes(bands.count, bands.size);
  });
  module.def("band_keys", [](In signatures, const Sizes& bands) -> AnyLazy {
    return band_keys(signatures, bands_of(bands));
  });
  module.def("lsh_candidates", [](In signatures, const Sizes& bands) -> AnyLazy {
    return lsh_candidates(signatures, bands_of(bands));
  });
}

void add_duplicates(nb::module_& module) {
  using detail::DuplicateStages;
  module.def(
      "lsh_clusters",
      [](In signatures, double threshold, const std::optional<Sizes>& bands, bool is_transitive) -> AnyLazy {
        return lsh_clusters(signatures, threshold, bands_of(bands),
                            is_transitive ? Grouping::transitive : Grouping::star);
      });
  module.def("near_duplicates",
             [](In texts, double threshold, const Shingling& shingling, std::int64_t samples,
                std::uint32_t seed) -> AnyLazy {
               return near_duplicates(texts, threshold, {options_of(shingling), samples, seed});
             });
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

void add_operations(nb::module_& module) {
  add_accumulation(module);
  add_matrices(module);
  add_signatures(module);
  add_duplicates(module);
  module.def("crop_ranges", detail::crop_ranges);
  module.def("pack", [](In documents, const std::optional<AnyLazy>& ranges, In order, std::int64_t length,
                        std::int64_t pad_token, bool drop_last) {
    return detail::pack(documents, ranges, order, length, {pad_token, drop_last});
  });
}

}  // namespace spotweld::python
