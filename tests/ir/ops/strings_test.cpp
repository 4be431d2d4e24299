#include "ir/ops/strings/strings.h"

#include <algorithm>

#include "ir/ops/strings/letter_case.h"
#include "tests/support/operations.h"

namespace spotweld::testing {
namespace {

using namespace ir;
using namespace ir::ops;
using std::string;
using std::vector;
using Strings = vector<string>;
using Bytes = vector<std::uint8_t>;

const Strings kTexts = {"",  "a",           "aaa",         "aab",   "aaab",     "a,b,,c,",
                        ",", "héllo wörld", "日本語,日本", "😀é😀", "@AZ[`az{", string(33, 'a') + "b"};
const Strings kParts = {"a", "aa", "aab", ",", "é", "日本", "😀", "ö", string(17, 'a') + "b"};

Strings characters(const string& text) {
  Strings all;
  for (const char byte : text) {
    if ((byte & 0xC0) != 0x80) all.emplace_back();
    all.back() += byte;
  }
  return all;
}

TEST(Strings, AreSearched) {
  Strings parts = kParts;
  parts.emplace_back();
  const auto build = [](const Exprs& a) {
    return tuple({starts_with(a[0], a[1]), ends_with(a[0], a[1]), contains_substring(a[0], a[1]),
                  find_substring(a[0], a[1]), concat({a[0], string_constant("→"), a[1]})});
  };
  expect_on_pairs(kTexts, parts, build, [](const string& text, const string& part) {
    const std::size_t at = text.find(part);
    const std::int64_t position = at == string::npos ? -1 : std::ssize(characters(text.substr(0, at)));
    return std::tuple(text.starts_with(part), text.ends_with(part), position >= 0, position,
                      text + "→" + part);
  });
}

TEST(Strings, AreMeasuredAndChangeCase) {
  vector<std::tuple<std::int64_t, std::int64_t, string, string>> expected;
  for (const string& text : kTexts) {
    auto& [bytes, count, lower, upper] =
        expected.emplace_back(text.size(), characters(text).size(), text, text);
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
    for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c;
  }
  on_rows([](const Exprs& a) {
    return tuple({byte_length(a[0]), character_length(a[0]), lower_ascii(a[0]), upper_ascii(a[0])});
  }).gives({kTexts}, expected);
}

TEST(Strings, SubstringsAreWholeCharactersAndClamped) {
  using Limits = std::numeric_limits<std::int64_t>;
  using Span = std::tuple<std::int64_t, std::int64_t>;
  vector<Span> spans;
  const vector<std::int64_t> numbers = {Limits::min(), -1, 0, 1, 2, 3, 7, Limits::max()};
  for (const auto start : numbers) {
    for (const auto count : numbers) spans.emplace_back(start, count);
  }
  const auto build = [](const Exprs& a) { return substring(a[0], a[1][0], a[1][1]); };
  expect_on_pairs(kTexts, spans, build, [](const string& text, const Span& span) {
    const Strings all = characters(text);
    const std::int64_t start = std::max<std::int64_t>(std::get<0>(span), 0);
    string part;
    for (std::int64_t i = start; i < std::ssize(all) && i - start < std::get<1>(span); ++i) part += all[i];
    return part;
  });
  Operation([](const Exprs& a) {
    return substring(a[0], a[1], a[2]);
  }).gives({string("éab"), 1, std::numeric_limits<std::uint64_t>::max()}, string("ab"));
}

TEST(Strings, SplitAsPythonsDo) {
  const auto build = [](const Exprs& a) { return split(a[0], a[1]); };
  expect_on_pairs(kTexts, kParts, build, [](const string& text, const string& separator) {
    Strings pieces;
    for (std::size_t start = 0, at = 0; at != string::npos; start = at + separator.size()) {
      at = text.find(separator, start);
      pieces.push_back(text.substr(start, at - start));
    }
    return pieces;
  });
  Operation(build).gives({string("a--b---"), string("--")}, Strings{"a", "b", "-"});
  Operation(build).fails({string("ab"), string()}, ErrorCode::invalid_value, "split: the separator is empty");
}

TEST(Strings, WordsLieBetweenWhiteSpace) {
  const auto build = [](const Exprs& a) { return words(a[0]); };
  on_rows(build).gives({Strings{"", "  ", "a", " a\tb\n\v\f\rc ", "é\xC2\xA0x \x08\x0E"}},
                       vector<Strings>{{}, {}, {"a"}, {"a", "b", "c"}, {"é\xC2\xA0x", "\x08\x0E"}});
  string text;
  Strings expected;
  for (std::size_t i = 1; i < 70; ++i) text += string(i % 3 + 1, ' ') + expected.emplace_back(i, 'x');
  Operation(build).gives({text}, expected);
}

TEST(Strings, NullsGiveNull) {
  const vector<Masked<string>> texts = {{"a,b", true}, {"\xFF", false}, {"a", true}};
  const vector<Masked<string>> parts = {{",", true}, {",", true}, {"", false}};
  on_rows([](const Exprs& a) {
    return tuple({split(a[0], a[1]), character_length(a[0]), concat(a),
                  substring(a[0], literal(1), byte_length(a[1])), string_from_bytes(string_bytes(a[0]))});
  })
      .shows(
          {texts, parts},
          R"([{["a", "b"], 3, "a,b,", ",", "a,b"}, {null, null, null, null, null}, {null, 1, null, null, "a"}])");
}

TEST(Strings, OnlyUtf8IsAccepted) {
  const Operation decode([](const Exprs& a) { return string_from_bytes(a[0]); });
  const string ends =
      "\x7F\xC2\x80\xDF\xBF\xE0\xA0\x80\xED\x9F\xBF\xEE\x80\x80\xEF\xBF\xBF\xF0\x90\x80\x80\xF4\x8F\xBF\xBF";
  decode.gives({Bytes(ends.begin(), ends.end())}, ends);
  decode.gives({vector<std::int8_t>(ends.begin(), ends.end())}, ends);
  decode.gives({Bytes()}, string());
  // The positions are those of Python's UnicodeDecodeError.
  const vector<std::pair<string, int>> faults = {{"\x80", 0},
                                                 {"\xC0\x80", 0},
                                                 {"\xC1\xBF", 0},
                                                 {"\xC2", 0},
                                                 {"\xC2z", 0},
                                                 {"\xC2\x80\x80", 2},
                                                 {"\xE0\x9F\xBF", 0},
                                                 {"\xED\xA0\x80", 0},
                                                 {"\xE1\x80", 0},
                                                 {"\xE1\x80z", 0},
                                                 {"\xE1\x80\x80\x80", 3},
                                                 {"\xF0\x8F\xBF\xBF", 0},
                                                 {"\xF4\x90\x80\x80", 0},
                                                 {"\xF5\x80\x80\x80", 0},
                                                 {"\xF1\x80\x80", 0},
                                                 {"\xF1\x80\x80\x80\x80", 4},
                                                 {"z\xFF\xFF", 1}};
  for (const auto& [fault, at] : faults) {
    for (const string& text : {fault, ends + fault}) {
      decode.fails({Bytes(text.begin(), text.end())}, ErrorCode::invalid_value,
                   "str: invalid UTF-8 at byte " + std::to_string(text.size() - fault.size() + at));
    }
  }
  EXPECT_THAT([] { string_constant("a\xFF"); }, fails_with(ErrorCode::invalid_value, "byte 1"));
  decode.refuses({vector{1}}, "str: the input is vec[i32]");
  Operation([](const Exprs& a) {
    return words(a[0]);
  }).refuses({Bytes()}, "words: an argument is vec[u8], but must be str");
}

}  // namespace
}  // namespace spotweld::testing
