#include "bindings/cli/terminal/console.h"

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

namespace spotweld::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void print_aside(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void notify(std::string_view message) { print_aside("spotweld: " + std::string(message) + '\n'); }

bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat standard{};
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string shown = "'";
  for (const char byte : text) {
    if (shown.size() > kLongest && !continues_character(byte)) return shown + "...'";
    shown += byte;
  }
  return shown + "'";
}

std::string message_of(const Error& error) {
  const std::string whole = error.what();
  const std::string prefix = error.operation() + ": ";
  return whole.starts_with(prefix) ? whole.substr(prefix.size()) : whole;
}

}  // namespace spotweld::cli
