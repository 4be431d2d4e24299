#include <spotweld/cell_loader.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/anndata_access.h"
#include "runtime/jobs/loader/loader.h"

namespace spotweld {
namespace {

jobs::loader::Loader& loader_in(const std::shared_ptr<void>& held) {
  return *static_cast<jobs::loader::Loader*>(held.get());
}

Value wrap_typed(jobs::loader::Typed typed) {
  return detail::wrap(std::move(typed.value), std::move(typed.type));
}

}  // namespace

std::optional<CellBatch> CellEpoch::next() {
  std::optional<jobs::loader::Batch> batch = static_cast<jobs::loader::Epoch*>(epoch_.get())->next();
  if (!batch) return std::nullopt;
  std::vector<Value> obs;
  for (jobs::loader::Typed& column : batch->obs) obs.push_back(wrap_typed(std::move(column)));
  return CellBatch{wrap_typed(std::move(batch->matrix)), std::move(obs),
                   wrap_typed(std::move(batch->positions))};
}

CellLoader::CellLoader(const std::vector<AnnData>& stores, const CellLoaderOptions& options,
                       const Context& context) {
  std::vector<jobs::anndata::Element> roots;
  for (const AnnData& store : stores) roots.push_back(detail::element_of(store.parts()));
  loader_ = std::make_shared<jobs::loader::Loader>(roots, options, detail::Access::shared_engine(context));
}

const CellLoaderOptions& CellLoader::options() const { return loader_in(loader_).atlas().options; }

Shape CellLoader::shape() const {
  return {loader_in(loader_).atlas().cells(), loader_in(loader_).atlas().genes};
}

std::int64_t CellLoader::size() const { return loader_in(loader_).size(); }

std::optional<Value> CellLoader::categories(std::string_view column) const {
  const std::optional<jobs::loader::Typed>& categories = loader_in(loader_).atlas().labels(column).categories;
  return categories ? std::optional(wrap_typed(*categories)) : std::nullopt;
}

CellEpoch CellLoader::start_epoch(std::int64_t worker, std::int64_t workers) {
  return CellEpoch(loader_in(loader_).start_epoch(worker, workers));
}

void CellLoader::set_epoch(std::int64_t epoch, std::optional<std::int64_t> start) {
  loader_in(loader_).set_epoch(epoch, start);
}

CellLoaderState CellLoader::state() const { return loader_in(loader_).state(); }

void CellLoader::resume(const CellLoaderState& state) { loader_in(loader_).resume(state); }

}  // namespace spotweld
