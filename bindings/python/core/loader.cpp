// CellLoader.

#include <memory>
#include <utility>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include <spotweld/cell_loader.h>
#include <spotweld/control_scope.h>

#include "bindings/python/core/numpy.h"
#include "bindings/python/core/watched.h"

namespace spotweld::python {
namespace {

// Ending an epoch waits for its threads, which must not wait for Python meanwhile.
struct HeldEpoch {
  explicit HeldEpoch(CellEpoch started) : epoch(std::move(started)) {}
  HeldEpoch(const HeldEpoch&) = delete;
  HeldEpoch& operator=(const HeldEpoch&) = delete;
  ~HeldEpoch() {
    const GilRelease others_may_run;
    epoch.reset();
  }

  std::optional<CellEpoch> epoch;
};

// The arrays of X, then the columns of obs, then the positions. A column of plain numbers is an array
// already.
nb::object batch_parts(const CellBatch& batch) {
  nb::list obs;
  for (const Value& column : batch.obs)
    obs.append(column.type().element().is_scalar() ? numbers_of(column) : nb::cast(column));
  if (batch.X.type().is_vector())
    return nb::make_tuple(numbers_of(batch.X), obs, numbers_of(batch.positions));
  const Value rows = batch.X[0];
  const Value entries = rows.elements();
  return nb::make_tuple(nb::make_tuple(numbers_of(rows.offsets()), numbers_of(entries.column(0)),
                                       numbers_of(entries.column(1))),
                        obs, numbers_of(batch.positions));
}

}  // namespace

void add_loader(nb::module_& module) {
  using Options = CellLoaderOptions;
  using Size = std::optional<std::int64_t>;
  nb::class_<Options>(module, "CellLoaderOptions")
      .def(nb::init<std::int64_t, std::vector<std::string>, std::optional<std::string>, std::optional<bool>,
                    bool, std::uint64_t, bool, Size, Size, std::int64_t, std::int64_t, std::int64_t>(),
           nb::arg("batch_size"), nb::arg("obs"), nb::arg("layer").none(), nb::arg("dense").none(),
           nb::arg("shuffle"), nb::arg("seed"), nb::arg("drop_last"), nb::arg("block_size").none(),
           nb::arg("buffer_size").none(), nb::arg("prefetch"), nb::arg("rank"), nb::arg("world_size"))
      .def_ro("block_size", &Options::block_size)
      .def_ro("buffer_size", &Options::buffer_size);

  nb::class_<HeldEpoch>(module, "CellEpoch").def("next", [](HeldEpoch& held, Call& call) {
    const std::optional<CellBatch> batch = interruptible(call, [&] { return held.epoch->next(); });
    return batch ? batch_parts(*batch) : nb::none();
  });

  nb::class_<CellLoader>(module, "CellLoader")
      .def_static(
          "of",
          [](const std::vector<AnnData>& stores, const Options& options, const Context& context, Call& call) {
            return interruptible(call, [&] { return CellLoader(stores, options, context); });
          })
      .def("options", &CellLoader::options)
      .def("shape",
           [](const CellLoader& loader) { return std::pair(loader.shape().rows, loader.shape().columns); })
      .def("size", &CellLoader::size)
      .def("categories", &CellLoader::categories)
      .def("start_epoch",
           [](CellLoader& loader, std::int64_t worker, std::int64_t workers) {
             return std::make_unique<HeldEpoch>(loader.start_epoch(worker, workers));
           })
      .def("set_epoch", &CellLoader::set_epoch, nb::arg(), nb::arg().none())
      .def("state",
           [](const CellLoader& loader) {
             const auto [epoch, batch, workers, fingerprint] = loader.state();
             return std::tuple(epoch, batch, workers, fingerprint);
           })
      .def("resume", [](CellLoader& loader, std::int64_t epoch, std::int64_t batch, std::int64_t workers,
                        std::int64_t fingerprint) { loader.resume({epoch, batch, workers, fingerprint}); });
}

}  // namespace spotweld::python
