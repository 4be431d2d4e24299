#include "runtime/io/hdf5/storage.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <new>
#include <string>
#include <system_error>

#include <unistd.h>
#if H5_VERSION_GE(1, 14, 0)
#include <H5FDdevelop.h>
#endif

namespace spotweld::io::hdf5 {
namespace {

Fault fault_of(const std::string& action, int error) {
  return Fault("cannot " + action + ": " + std::generic_category().message(error), ErrorCode::io);
}

// Gives 0, or the error's number.
int write_at(int descriptor, std::int64_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno;
    offset += count;
    bytes = bytes.subspan(count);
  }
  return 0;
}

}  // namespace

struct Storage::Driver : H5FD_t {
  Storage* storage;
  haddr_t allocated;

  static const Driver& of(const H5FD_t* file) { return *static_cast<const Driver*>(file); }

  static H5FD_t* open(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*most*/) {
    return new (std::nothrow) Driver{{}, *static_cast<Storage* const*>(H5Pget_driver_info(access)), 0};
  }

  // Gives whether this is the transfer that `locate` waits for.
  static bool is_located(Storage& storage, haddr_t address, std::size_t size, const void* buffer) {
    if (buffer != &storage.located_) return false;
    storage.located_ = {static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
    return true;
  }

  static herr_t read(H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t size, void* buffer) try {
    Storage& storage = *of(file).storage;
    if (is_located(storage, address, size, buffer)) return 0;
    // The library reads ahead, and expects zeros past the end.
    const std::size_t present = std::min<haddr_t>(size, std::max<haddr_t>(storage.size_, address) - address);
    if (storage.write_error_ != 0) return -1;
    storage.read(address, {static_cast<std::byte*>(buffer), present});
    std::memset(static_cast<std::byte*>(buffer) + present, 0, size - present);
    return 0;
  } catch (const std::exception& failure) {
    H5Epush2(H5E_DEFAULT, "", "", 0, H5E_ERR_CLS, H5E_IO, H5E_READERROR, "%s", failure.what());
    return -1;
  }

  static herr_t write(H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t size,
                      const void* buffer) {
    Storage& storage = *of(file).storage;
    storage.size_ = std::max<std::int64_t>(storage.size_, address + size);
    if (!is_located(storage, address, size, buffer) && storage.write_error_ == 0)
      storage.write_error_ =
          write_at(storage.descriptor_, address, {static_cast<const std::byte*>(buffer), size});
    return 0;
  }

  static H5FD_class_t description() {
    H5FD_class_t driver{};
#if H5_VERSION_GE(1, 14, 0)
    driver.version = H5FD_CLASS_VERSION;
    driver.value = H5_VFD_RESERVED;
#endif
    driver.name = "spotweld";
    driver.maxaddr = std::numeric_limits<std::int64_t>::max();
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.fapl_size = sizeof(void*);
    driver.open = open;
    driver.read = read;
    driver.write = write;
    driver.close = [](H5FD_t* file) {
      delete static_cast<Driver*>(file);
      return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return of(file).storage->size_; };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return of(file).allocated; };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
      static_cast<Driver*>(file)->allocated = end;
      return 0;
    };
    driver.truncate = [](H5FD_t* file, hid_t, hbool_t) {
      of(file).storage->size_ = of(file).allocated;
      return 0;
    };
    return driver;
  }
};

Storage::Storage(int descriptor, std::optional<std::int64_t> size)
    : descriptor_(descriptor), size_(size.value_or(0)) {
  const LibraryLock lock;
  const H5FD_class_t description = Driver::description();
  driver_ = Handle(H5FDregister(&description), "start HDF5");
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), "start HDF5");
  Storage* const self = this;
  checked(H5Pset_driver(access, driver_, static_cast<const void*>(&self)), "start HDF5");
  file_ = size ? Handle(H5Fopen("/", H5F_ACC_RDONLY, access), "open it, so it is damaged or cut short")
               : Handle(H5Fcreate("/", H5F_ACC_TRUNC, H5P_DEFAULT, access), "create");
}

void Storage::read(std::int64_t offset, std::span<std::byte> to) const {
  while (!to.empty()) {
    const ssize_t count = ::pread(descriptor_, to.data(), to.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw fault_of("read", errno);
    if (count == 0) throw Fault("the file is cut short");
    offset += count;
    to = to.subspan(count);
  }
}

void Storage::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  if (const int error = write_at(descriptor_, offset, bytes)) throw fault_of("write", error);
}

std::optional<ByteRange> Storage::locate(const std::function<herr_t(void*)>& transfer) {
  located_.reset();
  return transfer(&located_) < 0 ? std::nullopt : located_;
}

std::optional<Fault> Storage::failure() const {
  const LibraryLock lock;
  return write_error_ == 0 ? std::nullopt : std::optional(fault_of("write", write_error_));
}

void Storage::check_written() const {
  if (const std::optional<Fault> fault = failure()) throw Fault(*fault);
}

void Storage::close() {
  const LibraryLock lock;
  checked(H5Fclose(file_.release()), "write");
  check_written();
  if (::ftruncate(descriptor_, size_) != 0) throw fault_of("write", errno);
}

}  // namespace spotweld::io::hdf5
