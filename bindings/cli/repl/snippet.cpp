#include "bindings/cli/repl/snippet.h"

#include <algorithm>
#include <utility>

#include "bindings/cli/json/json_string.h"
#include "bindings/cli/terminal/console.h"
#include "bindings/cli/terminal/usage_error.h"

namespace spotweld::cli {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

bool is_word(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

int nesting_of(char c) { return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}'); }

}  // namespace

Snippet Snippet::take(std::size_t size) {
  Snippet head = {text.substr(0, size), file, line};
  const std::string_view last_line = std::string_view(head.text).substr(head.text.rfind('\n') + 1);
  const auto column = std::ranges::count_if(last_line, [](char byte) { return !continues_character(byte); });
  text.replace(0, size, column, ' ');
  line += std::ranges::count(head.text, '\n');
  return head;
}

Tokens scan(std::string_view text) {
  Tokens tokens;
  int depth = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != std::string_view::npos;) {
    if (text[at] == '#') {
      at = text.find_first_of("\r\n", at);
      continue;
    }
    const std::size_t start = at;
    if (text[start] == '"') at = closing_quote(text, start);
    tokens.is_open = at == text.size();
    at = std::min(at + 1, text.size());
    while (is_word(text[start]) && at < text.size() && is_word(text[at])) ++at;
    depth += nesting_of(text[start]);
    tokens.all.push_back({text.substr(start, at - start), depth, at});
  }
  tokens.is_open |= depth > 0;
  return tokens;
}

std::size_t definition_size(std::string_view text) {
  // A definition's value may hold a `let`, which has a semicolon of its own.
  int unfinished = 0;
  for (const Token& token : scan(text).all) {
    if (token.depth == 0 && (token.text == "let" || token.text == "macro" || token.text == "type"))
      ++unfinished;
    if (unfinished == 0) break;
    if (token.depth == 0 && token.text == ";" && --unfinished == 0) return token.end;
  }
  return 0;
}

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  std::string word;
  int depth = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::size_t start = at;
    if (line[at] == '\'') {
      at = line.find('\'', start + 1);
      if (at == std::string_view::npos) throw UsageError("a single quote is not closed");
      word += line.substr(start + 1, at - start - 1);
    } else if (depth > 0 || kSpace.find(line[at]) == std::string_view::npos) {
      if (line[at] == '"') at = closing_quote(line, start);
      depth += nesting_of(line[start]);
      word += line.substr(start, at + 1 - start);
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

}  // namespace spotweld::cli
