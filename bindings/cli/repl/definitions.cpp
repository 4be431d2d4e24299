#include "bindings/cli/repl/definitions.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <span>
#include <sstream>
#include <tuple>

#include <fmt/core.h>

#include "bindings/cli/inputs/load_program.h"
#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

std::set<std::string> words_in(std::span<const Token> tokens) {
  std::set<std::string> words;
  for (const Token& token : tokens) words.emplace(token.text);
  return words;
}

/// The "|a: T, b: U|" that a function starts with.
struct Head {
  std::size_t size = 0;
  std::set<std::string> parameters;
};

Head head_of(const std::string& program) {
  const std::vector<Token> tokens = scan(program).all;
  if (tokens.empty() || tokens[0].text != "|") return {};
  Head head;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].depth != 0) continue;
    if (tokens[i].text == "|") return {tokens[i].end, head.parameters};
    if (i == 1 || tokens[i - 1].text == ",") head.parameters.emplace(tokens[i].text);
  }
  return {program.size(), {}};
}

}  // namespace

void Composition::add(const Snippet& snippet) {
  const std::string file = snippet.file.empty() ? "" : snippet.file + ": ";
  const std::size_t lines = std::ranges::count(snippet.text, '\n') + 1;
  text_ += (places_.empty() ? "" : "\n") + snippet.text;
  for (std::size_t i = 0; i < lines; ++i) places_.push_back(fmt::format("{}line {}", file, snippet.line + i));
}

Program Composition::compile(const Context& context) const try {
  return context.compile(text_);
} catch (const Error& error) {
  if (!is_fault_in_program(error)) throw;
  const std::string message = with_places(error.what());
  if (message.substr(0, message.find('\n')).ends_with("but the text ends")) throw Unfinished(message);
  throw UsageError(message);
}

std::string Composition::with_places(const std::string& message) const {
  constexpr std::string_view kWord = "line ";
  std::string mended;
  std::istringstream lines(message);
  for (std::string line; std::getline(lines, line);) {
    // An indented line shows the program itself.
    const std::size_t at = line.starts_with(' ') ? std::string::npos : line.find(kWord);
    if (at != std::string::npos) {
      std::size_t number = 0;
      const char* const end = std::from_chars(&line[at + kWord.size()], &line[line.size()], number).ptr;
      if (number >= 1 && number <= places_.size()) line.replace(at, end - &line[at], places_[number - 1]);
    }
    mended += (mended.empty() ? "" : "\n") + line;
  }
  return mended;
}

std::optional<std::string> Definitions::add(const Snippet& definition) {
  const std::vector<Token> tokens = scan(definition.text).all;
  Definition added = {std::string(tokens[0].text), std::string(tokens[1].text),
                      words_in(std::span(tokens).subspan(2)), definition};
  const auto followed_by = [&](const std::string& body) {
    return Snippet{definition.text + '\n' + body, definition.file, definition.line};
  };
  if (added.keyword != "let") {
    Definitions changed = *this;
    const auto same = std::ranges::find_if(changed.prefixes_, [&](const Definition& old) {
      return old.keyword == added.keyword && old.name == added.name;
    });
    (same != changed.prefixes_.end() ? *same : changed.prefixes_.emplace_back()) = added;
    std::ignore = changed.before({"0"}).compile(checker_);
    *this = std::move(changed);
    return std::nullopt;
  }
  std::optional<std::string> declaration;
  try {
    const Type type = before(followed_by('{' + added.name + '}')).compile(checker_).output_types()[0];
    declaration = added.name + ": " + type.fields()[0].to_string();
  } catch (const UsageError&) {
    // A function or a builder can be named, although no program can give one.
    std::ignore = before(followed_by("0")).compile(checker_);
  }
  values_.push_back(std::move(added));
  return declaration;
}

bool Definitions::accepts(const Snippet& program) const try {
  std::ignore = before(program).compile(checker_);
  return true;
} catch (const UsageError&) {
  return false;
}

std::vector<const Definitions::Definition*> Definitions::values_behind(std::set<std::string> words) const {
  std::vector<const Definition*> needed;
  for (const Definition& value : std::views::reverse(values_)) {
    if (words.erase(value.name) == 0) continue;
    needed.push_back(&value);
    words.insert(value.words.begin(), value.words.end());
  }
  std::ranges::reverse(needed);
  return needed;
}

Composition Definitions::before(Snippet program) const {
  Composition whole;
  for (const Definition& prefix : prefixes_) whole.add(prefix.snippet);

  const Head head = head_of(program.text);
  std::set<std::string> words = words_in(scan(std::string_view(program.text).substr(head.size)).all);
  for (const std::string& parameter : head.parameters) words.erase(parameter);
  const std::vector<const Definition*> needed = values_behind(std::move(words));
  if (!needed.empty()) {
    // The values stand inside the function, so a parameter that one of them would hide is put aside.
    std::string hide;
    std::string restore;
    for (const Definition* value : needed) {
      if (!head.parameters.contains(value->name)) continue;
      hide += fmt::format("let {0}$ = {0};", value->name);
      restore += fmt::format("let {0} = {0}$;", value->name);
    }
    whole.add(program.take(head.size));
    whole.add({hide, program.file, program.line});
    for (const Definition* value : needed) whole.add(value->snippet);
    whole.add({restore, program.file, program.line});
  }
  whole.add(program);
  return whole;
}

}  // namespace spotweld::cli
