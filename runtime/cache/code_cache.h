#pragma once

#include <functional>
#include <string>

#include "runtime/cache/code_folder.h"
#include "runtime/system/journal.h"
#include "runtime/system/once_map.h"

namespace spotweld::runtime {

/// Finds a device's `Code` for a kernel's text: in memory while any plan uses it, else on disk, else by
/// compiling, once however many threads ask. Any thread may use it.
template <class Code>
class CodeCache {
 public:
  using Pointer = std::shared_ptr<const Code>;

  using Keep = std::function<void(const std::string& compiled)>;

  struct Recipe {
    std::string_view target;  ///< All that decides the code, besides the text and this library.
    std::string_view text;
    bool is_portable = true;  ///< False if the code holds an address in this process.
    std::function<Pointer(const std::string& compiled)> load;
    /// Makes what is not on disk. It may call `keep` at any later time, once it has compiled. If it keeps an
    /// empty string, later makers are told that the kernel `has_run` before.
    std::function<Pointer(const Keep& keep, bool has_run)> make;
    /// Writes the dumps of a kernel that was just made.
    std::function<void(const std::string& name)> dump;
  };

  /// Both must outlive it.
  CodeCache(const CodeFolder& folder, Journal& journal) : folder_(folder), journal_(journal) {}

  Pointer get(const Recipe& recipe, const ir::Watch* watch = ir::Watch::current()) {
    const Digest key = digest_of({build_identity(), recipe.target, recipe.text});
    return loaded_.get(
        key,
        [&] {
          loaded_.prune();
          const auto stored = recipe.is_portable && !journal_.dumps() ? folder_.read(key) : std::nullopt;
          if (stored && !stored->empty()) {
            Pointer code = recipe.load(*stored);
            journal_.add(&Statistics::kernels_from_disk, 1);
            return code;
          }
          const auto start = Journal::Clock::now();
          Pointer code = recipe.make(
              [folder = folder_, key, keeps = recipe.is_portable](const std::string& compiled) {
                if (keeps) folder.write(key, compiled);
              },
              stored.has_value());
          recipe.dump(journal_.kernel_compiled(start));
          return code;
        },
        watch);
  }

 private:
  const CodeFolder& folder_;
  Journal& journal_;
  OnceMap<Digest, Code, std::weak_ptr<const Code>> loaded_;
};

}  // namespace spotweld::runtime
