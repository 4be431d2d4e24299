#include "runtime/io/files/mapped_file.h"

#include <cstddef>
#include <cstdio>
#include <string>

#include <sys/mman.h>
#include <sys/stat.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

MappedFile map_descriptor(int descriptor, const std::string& name) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) fail_from_errno(name, "open");
  const auto size = static_cast<std::size_t>(status.st_size);
  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) fail_from_errno(name, "map");
  return {{static_cast<const char*>(address), size},
          std::shared_ptr<void>(address, [size](void* start) { ::munmap(start, size); })};
}

}  // namespace

MappedFile map_file(InputFile& input) {
  if (!input.is_plain_file()) {
    const auto held = naming_memory_failure(
        input.name(), [&] { return std::make_shared<const std::string>(input.read_rest()); });
    return {*held, held};
  }
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(input.name().c_str(), "rbe"), close);
  if (!file) fail_from_errno(input.name(), "open");
  return map_descriptor(::fileno(file.get()), input.name());
}

}  // namespace spotweld::io
