#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/io/zarr/codecs/coder.h"

namespace spotweld::io::zarr {

/// What one thread needs to read and write chunks.
struct Workspace {
  Coder coder;
  Buffer stored;  ///< A chunk as its file has it.
  Buffer items;   ///< A chunk's items, unless they go straight to where they are wanted.
};

/// As many workspaces as threads have needed at once. Any thread may use it.
class Workspaces {
 public:
  /// Calls `work` with one that no other thread has.
  template <class Work>
  void lend(const Work& work) {
    std::unique_ptr<Workspace> workspace = take();
    work(*workspace);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::unique_ptr<Workspace> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace spotweld::io::zarr
