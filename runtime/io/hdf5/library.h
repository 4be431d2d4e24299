#pragma once

// Calling libhdf5, which the host may be using too. Failures are `Fault`s.

#include <string_view>
#include <utility>

#include <hdf5.h>

namespace spotweld::io::hdf5 {

/// Every call of the library is made under one of these. It keeps out our other threads, and keeps the
/// library from printing its errors. A thread may hold several.
class LibraryLock {
 public:
  LibraryLock();
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock();

 private:
  H5E_auto2_t hosts_printer_ = nullptr;
  void* hosts_data_ = nullptr;
};

/// Throws "cannot `action`", with the cause that the library has just recorded.
[[noreturn]] void refuse_call(std::string_view action);

/// Gives what a call of the library returned, unless that is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
  if (static_cast<long long>(result) < 0) refuse_call(action);
  return result;
}

/// Owns an identifier of any kind.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view action) : id_(checked(id, action)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const {
    return id_;
  }  // NOLINT(google-explicit-constructor): it stands for its identifier.
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

}  // namespace spotweld::io::hdf5
