// Runs the examples in the manual of the language.

#include <random>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/core/spelling.h"
#include "ir/graph/bind.h"
#include "ir/ops/registry.h"
#include "ir/text/lexer.h"
#include "tests/support/files.h"
#include "tests/support/programs.h"

namespace spotweld::testing {
namespace {

struct Example {
  std::string program;
  std::vector<std::string> arguments;
  std::string result;
};

// In a `weld` block, each "# given" line is an argument, and each "# =>" ends an example with its result.
std::vector<Example> examples_in(const std::string& page) {
  constexpr std::string_view kGiven = "# given ";
  constexpr std::string_view kGives = "# => ";
  std::istringstream lines(file_contents(in_checkout("docs") / page));
  std::vector<Example> examples;
  Example next;
  bool is_code = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      EXPECT_EQ(next.program, "") << "this example has no result";
      is_code = line == "```weld";
    } else if (is_code) {
      next.program += line + "\n";
      if (line.starts_with(kGiven)) next.arguments.push_back(line.substr(kGiven.size()));
      if (const std::size_t at = line.find(kGives); at != std::string::npos) {
        next.result = line.substr(at + kGives.size());
        examples.push_back(std::exchange(next, {}));
      }
    }
  }
  return examples;
}

std::vector<Example> all_examples() {
  std::vector<Example> all = examples_in("language.md");
  for (const char* page : {"library.md", "types.md", "sql-functions.md"}) {
    for (Example& example : examples_in(page)) all.push_back(std::move(example));
  }
  return all;
}

// A page shows every character as it is, where a printed value escapes those beyond ASCII.
std::string as_printed(const std::string& result) {
  if (result.starts_with("error: ")) return result;
  std::string printed;
  for (const unsigned char byte : result)
    printed += byte < 0x80 ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  return printed;
}

void expect_examples_hold(const std::string& page) {
  const std::vector<Example> examples = examples_in(page);
  EXPECT_FALSE(examples.empty());
  for (const auto& [program, arguments, result] : examples) {
    EXPECT_NO_THROW(expect_outcome(program, arguments, as_printed(result)));
  }
}

TEST(Manual, TheLanguagesExamplesHold) { expect_examples_hold("language.md"); }
TEST(Manual, TheLibrarysExamplesHold) { expect_examples_hold("library.md"); }

TEST(Manual, TheTypesExamplesHold) { expect_examples_hold("types.md"); }
TEST(Manual, TheSqlFunctionsExamplesHold) { expect_examples_hold("sql-functions.md"); }

TEST(Manual, EveryNameHasAnExample) {
  std::set<std::string, std::less<>> used;
  for (const Example& example : all_examples()) {
    const std::vector<ir::text::Token> tokens = ir::text::tokenize(example.program);
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      const bool is_called = tokens[i + 1].text == "(" || tokens[i + 1].text == "[";
      if (is_called || tokens[i].kind == ir::text::Token::Kind::symbol) used.insert(tokens[i].text);
    }
  }
  for (const auto& operation : ir::ops::all_operations())
    EXPECT_TRUE(used.contains(operation.name)) << operation.name;
  for (int kind = 0; kind <= static_cast<int>(ir::BuilderKind::group); ++kind) {
    const std::string_view name = name_of(static_cast<ir::BuilderKind>(kind));
    EXPECT_TRUE(used.contains(name)) << name;
  }
  for (const char* name : {"check", "cudf", "null", "associative", "commutative"})
    EXPECT_TRUE(used.contains(name)) << name;
}

// Each example, with one token replaced.
TEST(Manual, AMangledExampleIsRefusedAtAPlaceOrElsePrintsAndReadsBack) {
  std::vector<std::vector<ir::text::Token>> programs;
  for (const Example& example : all_examples()) programs.push_back(ir::text::tokenize(example.program));
  std::mt19937 random(1);
  const auto pick = [&](auto& items) -> auto& { return items[random() % items.size()]; };
  for (int round = 0; round < 3000; ++round) {
    std::vector<ir::text::Token> tokens = pick(programs);
    ir::text::Token& victim = pick(tokens);
    const ir::text::Token& donor = pick(pick(programs));
    victim = round % 8 == 0 || donor.kind == victim.kind ? donor : pick(tokens);
    std::string text;
    for (const auto& [kind, word, offset] : tokens)
      text += (kind == ir::text::Token::Kind::string ? ir::text::quote(word) : word) + " ";
    try {
      const ir::Lambda program = ir::lift_inputs(ir::parse(text)).program;
      EXPECT_NO_THROW(EXPECT_THAT(program, is_ir(to_text(program)))) << text;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::invalid_program) << text << ": " << error.what();
      EXPECT_THAT(error.what(), ::testing::StartsWith("line 1, column ")) << text;
    }
  }
}

}  // namespace
}  // namespace spotweld::testing
