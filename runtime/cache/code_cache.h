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

  struct Recipe {
    std::string_view target;  ///< All that decides the code, besides the text and this library.
    std::string_view text;
    bool is_portable = true;  ///< False if the code holds an address in this process.
    std::function<std::string()> compile;
    std::function<Pointer(const std::string& compiled)> load;
    /// Writes the dumps of a kernel that was just compiled.
    std::function<void(const std::string& name)> dump;
  };

  /// Both must outlive it.
  CodeCache(const CodeFolder& folder, Journal& journal) : folder_(folder), journal_(journal) {}

  Pointer get(const Recipe& recipe) {
    const Digest key = digest_of({build_identity(), recipe.target, recipe.text});
    return loaded_.get(key, [&] {
      loaded_.prune();
      if (const auto stored = recipe.is_portable && !journal_.dumps() ? folder_.read(key) : std::nullopt) {
        Pointer code = recipe.load(*stored);
        journal_.add(&Statistics::kernels_from_disk, 1);
        return code;
      }
      const auto start = Journal::Clock::now();
      const std::string compiled = recipe.compile();
      Pointer code = recipe.load(compiled);
      recipe.dump(journal_.kernel_compiled(start));
      if (recipe.is_portable) folder_.write(key, compiled);
      return code;
    });
  }

 private:
  const CodeFolder& folder_;
  Journal& journal_;
  OnceMap<Digest, Code, std::weak_ptr<const Code>> loaded_;
};

}  // namespace spotweld::runtime
