#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"

namespace spotweld::io {

inline constexpr std::size_t kZstdMagicSize = 4;

/// Whether `magic` starts a zstd frame, or the skippable frame that pzstd puts first.
[[nodiscard]] bool is_zstd_magic(std::string_view magic);

/// Unpacks the zstd stream that is `start` followed by `rest`. It may have several frames. A stream that is
/// cut short or corrupt fails the read that finds it so.
[[nodiscard]] std::unique_ptr<ByteSource> unzstd(std::string start, std::unique_ptr<ByteSource> rest);

}  // namespace spotweld::io
