#include <algorithm>
#include <cstring>

#include <blosc.h>
#include <fmt/core.h>

#include "runtime/io/zarr/codecs/compressor.h"
#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {
namespace {

std::size_t size_in(Bytes packed) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(packed.data(), packed.size(), &size) != 0)
    throw Fault("the Blosc data is damaged: its header does not fit it");
  return size;
}

void check_expanded(int result, std::size_t expected) {
  if (result != static_cast<int>(expected))
    throw Fault(fmt::format("the Blosc data is damaged: Blosc gives {} for {} bytes", result, expected));
}

void expand_whole(Bytes packed, std::span<std::byte> to) {
  check_expanded(blosc_decompress_ctx(packed.data(), to.data(), to.size(), 1), to.size());
}

class Blosc final : public Compressor {
 public:
  // Blosc prints a message for each setting that it refuses, so none may reach it.
  Bytes compress(const Stage& stage, Bytes plain, Buffer& to) override {
    if (plain.size() > BLOSC_MAX_BUFFERSIZE)
      throw Fault("Blosc cannot compress a chunk of 2 GiB or more", ErrorCode::unsupported);
    if (blosc_compname_to_compcode(stage.blosc_compressor.c_str()) < 0)
      refuse("Blosc compressor", stage.blosc_compressor);
    const std::span<std::byte> room = to.first(plain.size() + BLOSC_MAX_OVERHEAD);
    const int size = blosc_compress_ctx(std::clamp(stage.level, 0, 9), stage.shuffle, stage.type_size,
                                        plain.size(), plain.data(), room.data(), room.size(),
                                        stage.blosc_compressor.c_str(), stage.block_size, 1);
    if (size <= 0) throw Fault(fmt::format("Blosc cannot compress it, and gives {}", size));
    return room.first(size);
  }

  void expand_part(const Stage& stage, Bytes packed, std::size_t size, std::size_t begin,
                   std::span<std::byte> to) override {
    check_size(size_in(packed), size);
    if (to.size() == size) return expand_whole(packed, to);
    std::size_t item = 0;
    int flags = 0;
    blosc_cbuffer_metainfo(packed.data(), &item, &flags);
    if (item > 0 && begin % item == 0 && to.size() % item == 0)
      return check_expanded(blosc_getitem(packed.data(), begin / item, to.size() / item, to.data()),
                            to.size());
    std::memcpy(to.data(), expand(stage, packed, size, whole_).data() + begin, to.size());
  }

  Bytes expand(const Stage& /*stage*/, Bytes packed, std::size_t limit, Buffer& to) override {
    const std::size_t size = size_in(packed);
    check_limit(size, limit);
    expand_whole(packed, to.first(size));
    return to.first(size);
  }

 private:
  Buffer whole_;  ///< For a part that is not whole items, as the writer told Blosc of them.
};

}  // namespace

std::unique_ptr<Compressor> make_blosc() { return std::make_unique<Blosc>(); }

}  // namespace spotweld::io::zarr
