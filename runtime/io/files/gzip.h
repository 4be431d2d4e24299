#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/files/byte_source.h"

namespace spotweld::io {

inline constexpr std::string_view kGzipMagic = "\x1f\x8b";

/// Unpacks the gzip stream that is `start` followed by `rest`. It may have several members, as bgzip and
/// `cat` make. A stream that is cut short or corrupt fails the read that finds it so.
[[nodiscard]] std::unique_ptr<ByteSource> gunzip(std::string start, std::unique_ptr<ByteSource> rest);

}  // namespace spotweld::io
