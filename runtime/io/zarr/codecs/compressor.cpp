#include "runtime/io/zarr/codecs/compressor.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "runtime/io/zarr/store/fault.h"

namespace spotweld::io::zarr {

void check_size(std::size_t found, std::size_t expected) {
  if (found != expected)
    throw Fault(fmt::format("the chunk holds {} bytes, but its shape and type call for {}", found, expected));
}

void check_limit(std::size_t found, std::size_t limit) {
  if (found > limit) throw Fault(fmt::format("it holds more than the {} bytes that it can", limit));
}

std::size_t StreamCompressor::skip(std::size_t count) {
  std::array<std::byte, 16384> unwanted;
  std::size_t skipped = 0;
  while (const std::size_t more = pull(std::span(unwanted).first(std::min(unwanted.size(), count - skipped))))
    skipped += more;
  return skipped;
}

void StreamCompressor::expand_part(Bytes packed, std::size_t size, std::size_t begin,
                                   std::span<std::byte> to) {
  start(packed);
  std::size_t found = skip(begin);
  found += pull(to);
  if (found == begin + to.size() && found < size && may_stop_early(packed, size)) return;
  found += skip(size + 1 - found);
  check_limit(found, size);
  check_size(found, size);
}

// The memory follows what the data holds, and not what a header claims.
Bytes StreamCompressor::expand(Bytes packed, std::size_t limit, Buffer& to) {
  start(packed);
  for (std::size_t found = 0;;) {
    const std::span<std::byte> room = to.first(std::min(limit + 1, 2 * (found + packed.size()) + 1));
    found += pull(room.subspan(found));
    check_limit(found, limit);
    if (found < room.size()) return room.first(found);
  }
}

}  // namespace spotweld::io::zarr
