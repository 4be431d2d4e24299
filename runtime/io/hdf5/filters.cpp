#include "runtime/io/hdf5/filters.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>
extern "C" {
#include <lzf.h>
}

#include "runtime/io/files/fault.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::hdf5 {
namespace {

constexpr H5Z_filter_t kLzf = 32000;

// For strings, which the library reads. h5py records the size of a chunk as the third setting.
std::size_t expand_for_library(unsigned flags, std::size_t count, const unsigned* settings, std::size_t size,
                               std::size_t* capacity, void** buffer) {
  constexpr std::size_t kMostGrowth = 88;
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::size_t room = std::max<std::size_t>(count > 2 ? settings[2] : 0, kMostGrowth * size);
  void* const plain = H5allocate_memory(room, false);
  if (plain == nullptr) return 0;
  const std::size_t filled = lzf_decompress(*buffer, size, plain, room);
  H5free_memory(std::exchange(*buffer, plain));
  *capacity = room;
  return filled;
}

void teach_library_lzf() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kLzf, 0, 1, "lzf", nullptr, nullptr, expand_for_library};
  if (H5Zfilter_avail(kLzf) <= 0) checked(H5Zregister(&filter), "register the filter 'lzf'");
}

[[noreturn]] void refuse_filter(H5Z_filter_t id, const std::string& stored_name) {
  const std::map<H5Z_filter_t, std::string> known = {{H5Z_FILTER_FLETCHER32, "fletcher32"},
                                                     {H5Z_FILTER_SZIP, "szip"},
                                                     {H5Z_FILTER_NBIT, "nbit"},
                                                     {H5Z_FILTER_SCALEOFFSET, "scaleoffset"},
                                                     {307, "bzip2"},
                                                     {32001, "blosc"},
                                                     {32004, "lz4"},
                                                     {32008, "bitshuffle"},
                                                     {32015, "zstd"},
                                                     {32026, "blosc2"}};
  throw Fault(fmt::format("the filter {} (number {}) is not supported\n"
                          "  hint: write the file again with gzip, with lzf, or with no compression",
                          excerpt(known.contains(id) ? known.at(id) : stored_name), id),
              ErrorCode::unsupported);
}

zarr::Stage stage_of(Filter filter, std::int64_t width, int level = 0) {
  using enum zarr::Stage::Kind;
  return {
      .kind = filter == Filter::gzip ? zlib : shuffle, .level = level, .type_size = static_cast<int>(width)};
}

}  // namespace

Filters filters_of(hid_t properties) {
  Filters filters;
  for (int i = 0; i < checked(H5Pget_nfilters(properties), "read its filters"); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t id = checked(
        H5Pget_filter2(properties, i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr),
        "read its filters");
    if (id != H5Z_FILTER_SHUFFLE && id != H5Z_FILTER_DEFLATE && id != kLzf) refuse_filter(id, name.data());
    if (id == kLzf) teach_library_lzf();
    filters.push_back(id == kLzf ? Filter::lzf : id == H5Z_FILTER_DEFLATE ? Filter::gzip : Filter::shuffle);
  }
  return filters;
}

void decode_chunk(const Filters& filters, std::int64_t width, zarr::Bytes stored, std::size_t size,
                  std::size_t begin, std::span<std::byte> to, zarr::Workspace& workspace) {
  const bool ends_in_lzf = filters.back() == Filter::lzf;
  zarr::Stages stages;
  for (const Filter filter : std::span(filters).first(filters.size() - (ends_in_lzf ? 1 : 0))) {
    if (filter == Filter::lzf)
      throw Fault("the filter 'lzf' is not supported before another", ErrorCode::unsupported);
    stages.push_back(stage_of(filter, width));
  }
  if (ends_in_lzf) {
    const std::span<std::byte> plain = workspace.items.first(size);
    stored = plain.first(lzf_decompress(stored.data(), stored.size(), plain.data(), plain.size()));
    if (stored.empty()) throw Fault("the lzf stream is corrupt");
  }
  workspace.coder.decode_part(stages, stored, size, begin, to);
}

zarr::Bytes encode_chunk(int level, std::int64_t width, zarr::Bytes chunk, zarr::Workspace& workspace) {
  return workspace.coder.encode({stage_of(Filter::shuffle, width), stage_of(Filter::gzip, width, level)},
                                chunk);
}

}  // namespace spotweld::io::hdf5
