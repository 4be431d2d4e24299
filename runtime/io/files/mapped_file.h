#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/io/files/input_file.h"

namespace spotweld::io {

/// All the bytes of a file, which last as long as `owner`.
struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a plain file that is not empty, of which nothing has been consumed. A pipe or a compressed file is
/// read into memory.
[[nodiscard]] MappedFile map_file(InputFile& input);

}  // namespace spotweld::io
