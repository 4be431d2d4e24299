#include "runtime/io/hdf5/chunks.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace spotweld::io::hdf5 {
namespace {

constexpr std::string_view kReadLayout = "read its layout, so the file is damaged";
constexpr std::string_view kFindChunk = "find a chunk, so the file is damaged";

}  // namespace

Chunks::Chunks(Object dataset)
    : dataset_(std::move(dataset)),
      field_(dataset_.field(std::nullopt)),
      shape_(dataset_.shape()),
      chunk_shape_(shape_),
      fill_(field_.width) {
  dataset_.calling([&] { read_layout(); });
}

void Chunks::read_layout() {
  const Handle properties(H5Dget_create_plist(dataset_.id()), kReadLayout);
  const H5D_layout_t layout = checked(H5Pget_layout(properties), kReadLayout);
  const std::int64_t stored = layout == H5D_CONTIGUOUS ? H5Dget_storage_size(dataset_.id()) : 0;
  if (stored != 0) contiguous_ = {static_cast<std::int64_t>(H5Dget_offset(dataset_.id())), stored};
  is_chunked_ = layout == H5D_CHUNKED;
  if (!is_chunked_) return;

  std::vector<hsize_t> extents(shape_.size());
  const int rank =
      checked(H5Pget_chunk(properties, static_cast<int>(extents.size()), extents.data()), kReadLayout);
  chunk_shape_.assign(extents.begin(), extents.end());
  double size = static_cast<double>(field_.width);
  for (const hsize_t extent : extents) size *= static_cast<double>(extent);
  if (rank != std::ssize(shape_) || size == 0 || size > 0x1p32)
    throw Fault(
        fmt::format("its chunks have the shape ({}), so the file is damaged", fmt::join(extents, ", ")));
  filters_ = filters_of(properties);
  H5D_fill_value_t fill = H5D_FILL_VALUE_UNDEFINED;
  checked(H5Pfill_value_defined(properties, &fill), kReadLayout);
  if (fill == H5D_FILL_VALUE_USER_DEFINED)
    checked(H5Pget_fill_value(properties, Handle(H5Dget_type(dataset_.id()), kReadLayout), fill_.data()),
            kReadLayout);
}

std::optional<Chunks::Stored> Chunks::find(const Extents& place) const {
  if (contiguous_) return Stored{*contiguous_};
  std::vector<hsize_t> corner;
  hsize_t in_grid = 1;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    corner.push_back(place[axis] * chunk_shape_[axis]);
    in_grid *= (shape_[axis] + chunk_shape_[axis] - 1) / chunk_shape_[axis];
  }
  const hid_t id = dataset_.id();
  return dataset_.calling([&]() -> std::optional<Stored> {
    std::uint32_t skipped = 0;
    if (const std::optional<ByteRange> range = dataset_.storage().locate(
            [&](void* buffer) { return H5Dread_chunk(id, H5P_DEFAULT, corner.data(), &skipped, buffer); })) {
      Stored stored{*range};
      for (std::size_t i = 0; i < filters_.size(); ++i) {
        if ((skipped >> i & 1) == 0) stored.filters.push_back(filters_[i]);
      }
      return stored;
    }
    // Only a chunk that the index agrees is absent reads as the fill value.
    haddr_t address = HADDR_UNDEF;
    hsize_t size = 0;
    hsize_t listed = 0;
    checked(H5Dget_chunk_info_by_coord(id, corner.data(), &skipped, &address, &size), kFindChunk);
    checked(H5Dget_num_chunks(id, Handle(H5Dget_space(id), kFindChunk), &listed), kFindChunk);
    if (address == HADDR_UNDEF && listed < in_grid) return std::nullopt;
    throw Fault(fmt::format("the index has no valid place for chunk {}, so the file is damaged",
                            fmt::join(place, ".")));
  });
}

void Chunks::decode(const Stored& stored, std::int64_t begin, std::span<std::byte> to) const {
  const auto [offset, size] = stored.range;
  if (stored.filters.empty()) {
    zarr::check_size(size, chunk_size());
    return dataset_.storage().read(offset + begin, to);
  }
  zarr::check_limit(size, zarr::most_encoded(chunk_size()));
  workspaces_.lend([&](zarr::Workspace& workspace) {
    dataset_.storage().read(offset, workspace.stored.first(size));
    decode_chunk(stored.filters, field_.width, workspace.stored.first(size), chunk_size(), begin, to,
                 workspace);
  });
}

void Chunks::read(const Extents& place, std::int64_t begin, std::span<std::byte> to) const {
  const std::optional<Stored> stored = find(place);
  if (!stored) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = fill_[i % fill_.size()];
    return;
  }
  dataset_.reading([&] {
    try {
      decode(*stored, begin, to);
    } catch (const Fault& fault) {
      throw Fault(fmt::format("chunk {}: {}", fmt::join(place, "."), fault.what()), fault.code);
    }
  });
}

}  // namespace spotweld::io::hdf5
