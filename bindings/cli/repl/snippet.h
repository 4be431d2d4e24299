#pragma once

// What the REPL must know of a program's text before the library can read it: where its parts end.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace spotweld::cli {

/// Some text, and where it was written.
struct Snippet {
  std::string text;
  std::string file;  ///< Empty if it was typed.
  std::size_t line = 1;

  /// Removes the first `size` bytes and gives them. What is left keeps its lines and its columns.
  Snippet take(std::size_t size);
};

/// A word, a string with its quotes, or any other character but a space.
struct Token {
  std::string_view text;
  int depth = 0;        ///< How many brackets are open after it.
  std::size_t end = 0;  ///< The offset just past it.
};

struct Tokens {
  std::vector<Token> all;  ///< Without the comments.
  bool is_open = false;    ///< Whether the text ends inside a bracket or a string.
};

/// The tokens point into `text`.
[[nodiscard]] Tokens scan(std::string_view text);

/// The size of the `let`, `macro` or `type` definition that `text` starts with, up to and with its semicolon,
/// or 0 if it starts with no whole one.
[[nodiscard]] std::size_t definition_size(std::string_view text);

/// Splits a line at the spaces outside brackets and quotes. As in a shell, single quotes are dropped.
[[nodiscard]] std::vector<std::string> split_words(std::string_view line);

}  // namespace spotweld::cli
