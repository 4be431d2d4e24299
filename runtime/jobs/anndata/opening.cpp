#include "runtime/jobs/anndata/opening.h"

#include <system_error>

#include "runtime/io/hdf5/file.h"
#include "runtime/io/zarr/store/location.h"
#include "runtime/jobs/anndata/decoding.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/tenx.h"

namespace spotweld::jobs::anndata {
namespace {

namespace fs = std::filesystem;

// If the group is overwritten meanwhile, its arrays may be of two versions.
template <class Decode>
Element decode_one_version(const fs::path& group, const Decode& decode) {
  constexpr int kMostAttempts = 100;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const zarr::Identity before = zarr::open_store(group)->identity();
    Element element = decode(*open_zarr(group));
    if (zarr::open_store(group)->identity() == before) return element;
  }
  io::fail(zarr::open_store(group)->name(""), "it was overwritten each time that it was opened",
           ErrorCode::io);
}

void refuse_sample(const std::string& name, const std::optional<std::string>& sample) {
  if (sample) io::fail(name, "it is one AnnData, and has no samples to choose from");
}

}  // namespace

bool is_hierarchy(const fs::path& path) { return zarr::is_zarr(path) || io::hdf5::is_hdf5(path); }

Opened open(const fs::path& path, const std::optional<std::string>& sample, runtime::Engine& engine) {
  if (zarr::is_zarr(path)) {
    zarr::forget_metadata(path);
    return {decode_one_version(path, [&](const StoredNode& group) {
      refuse_sample(group.name(), sample);
      if (group.find("obs") == nullptr) {
        io::fail(group.name(),
                 "this zarr group has no obs, and so is no AnnData\n  hint: open_csr opens a single matrix");
      }
      return decode_anndata(group);
    })};
  }
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {open_10x_text(path, sample), true};
  if (!io::hdf5::is_hdf5(path)) {
    const io::StampedFile readable(path);
    if (path.filename().native().find("matrix.mtx") != std::string::npos)
      return {open_10x_text(path, sample), true};
    io::fail(path, "this is no HDF5 file, zarr store or 10x folder, or its start is damaged",
             ErrorCode::unsupported);
  }
  const std::unique_ptr<StoredNode> file = open_hdf5(path);
  if (file->find("obs") == nullptr) return {decode_10x(*file, sample, engine), true};
  refuse_sample(path, sample);
  return {decode_anndata(*file)};
}

ir::Expr open_csr(const fs::path& group) {
  return blocks_graph(decode_one_version(group, [](const StoredNode& node) { return decode_sparse(node); }));
}

ir::Expr frame_names(const fs::path& store, const std::string& frame) {
  const std::unique_ptr<StoredNode> node = member_of(*open_zarr(store), frame);
  const Element index = decode_index(*node).element;
  const Type& type =
      (index.kind == Element::Kind::categorical ? index.labels() : index).item_type().non_null();
  if (!type.is_string())
    io::fail(node->name(), "it holds " + type.to_string() + ", and not names", ErrorCode::type_mismatch);
  return names_of(index, frame + "_names");
}

}  // namespace spotweld::jobs::anndata
