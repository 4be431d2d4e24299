#pragma once

// gzip and zlib by ISA-L, which is several times as fast as zlib, for streams that are in memory whole.

#include <memory>

#include "runtime/io/files/compression.h"
#include "runtime/io/zarr/codecs/buffer.h"

namespace spotweld::io::zarr {

/// It takes either wrapper, whose header must come in one piece.
std::unique_ptr<StreamDecoder> make_inflater(Compression compression);

/// About as small as zlib's level 1 makes it.
Bytes deflate_quickly(Compression compression, Bytes plain, Buffer& to);

}  // namespace spotweld::io::zarr
