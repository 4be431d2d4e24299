#include "runtime/cache/digest.h"

#include <span>

#include <elf.h>
#include <llvm/Support/BLAKE3.h>

// The linker puts this at the start of the library, or of the program that holds its objects.
extern "C" const Elf64_Ehdr __ehdr_start;  // NOLINT(readability-identifier-naming)

namespace spotweld::runtime {
namespace {

// The build id is among the notes, and the others do not change.
std::string own_notes() {
  const auto* start = reinterpret_cast<const char*>(&__ehdr_start);
  const std::span segments(reinterpret_cast<const Elf64_Phdr*>(start + __ehdr_start.e_phoff),
                           __ehdr_start.e_phnum);
  std::string notes;
  Elf64_Addr start_address = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_offset == 0) start_address = segment.p_vaddr;
  }
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE) notes.append(start + (segment.p_vaddr - start_address), segment.p_filesz);
  }
  return notes;
}

}  // namespace

Digest digest_of(std::initializer_list<std::string_view> parts) {
  llvm::BLAKE3 hasher;
  for (const std::string_view part : parts) {
    hasher.update(std::to_string(part.size()) + ':');
    hasher.update(part);
  }
  return hasher.final();
}

std::string build_identity() { return SPOTWELD_VERSION + own_notes(); }

}  // namespace spotweld::runtime
