#pragma once

// libhdf5 reaches a file only through a driver of ours. So it takes no lock on the file, and shares no cache
// with another opening of it. The driver also tells where a chunk lies, for which the library's own calls
// walk the whole index, and it keeps a failed write from the library, which could not close the file after
// one.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "runtime/io/files/fault.h"
#include "runtime/io/hdf5/library.h"

namespace spotweld::io::hdf5 {

/// Bytes of a file.
struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// An HDF5 file over a descriptor that it borrows. Failures are `Fault`s.
class Storage {
 public:
  /// Opens a file that has `size` bytes, or with no size creates one.
  Storage(int descriptor, std::optional<std::int64_t> size);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  [[nodiscard]] hid_t file() const { return file_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  // Any thread may call these two, with no lock.
  void read(std::int64_t offset, std::span<std::byte> to) const;
  void write(std::int64_t offset, std::span<const std::byte> bytes) const;

  /// `transfer` must have the library read or write one raw chunk, with the buffer that it is given. That
  /// moves no bytes, and this gives their place. Nothing if the call fails. The caller holds the lock.
  std::optional<ByteRange> locate(const std::function<herr_t(void*)>& transfer);

  /// Why one of the library's own writes has failed, if one has.
  [[nodiscard]] std::optional<Fault> failure() const;
  /// Throws that.
  void check_written() const;
  /// Completes a new file, whose objects must all be closed.
  void close();

 private:
  struct Driver;

  int descriptor_;
  std::int64_t size_;
  std::optional<ByteRange> located_;  ///< Its address is the buffer that stands for a chunk's.
  int write_error_ = 0;
  Handle driver_;
  Handle file_;
};

}  // namespace spotweld::io::hdf5
