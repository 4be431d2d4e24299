#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include "ir/interpreter/watch.h"

namespace spotweld::io::zarr {

/// Held until it is destroyed or its process ends. It keeps out other threads as it does other processes.
using Lock = std::shared_ptr<const void>;
enum class Hold : std::uint8_t { shared, exclusive };

/// Calls `try_lock` until it gives true. Waiting in the kernel instead would ignore the call's deadline and
/// its cancellation. `path` is what the lock guards, for errors.
void wait_for(const std::filesystem::path& path, const std::function<bool()>& try_lock);

}  // namespace spotweld::io::zarr
