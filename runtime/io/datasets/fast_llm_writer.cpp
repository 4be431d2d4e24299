#include <cstddef>
#include <cstdio>
#include <limits>
#include <span>

#include <fmt/format.h>

#include "runtime/io/datasets/fast_llm.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::fast_llm {
namespace {

constexpr std::int64_t kMostRanges = std::numeric_limits<std::int32_t>::max() - 1;
/// Fast-LLM's own writer lists these too.
constexpr std::array kOtherSections = {"image_patches", "advantages", "old_log_probabilities"};

std::string_view token_type(const std::string& file, ScalarKind kind) {
  for (const auto& [name, each] : kTokenTypes) {
    if (each == kind) return name;
  }
  fail(file, fmt::format("a dataset's tokens are u8, i8, i16, i32 or i64, and not {}", name_of(kind)),
       ErrorCode::type_mismatch);
}

std::string big_endian(std::uint64_t number, std::size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

template <class T>
std::span<const char> bytes_of(const std::vector<T>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)};
}

template <class Offset>
void append_offsets(std::vector<Offset>& offsets, const ir::Chunk& documents) {
  const std::int64_t base = offsets.back();
  for (std::int64_t i = 1; i <= documents.length; ++i)
    offsets.push_back(static_cast<Offset>(base + documents.offset(i)));
}

std::string place_of(const SectionType& type, std::int64_t begin, std::int64_t end) {
  return fmt::format(R"("type": "{}", "begin": {}, "end": {})", type.name, begin, end);
}

std::string absent(std::string_view section) { return fmt::format(R"(, "{}": {{"type": "none"}})", section); }

}  // namespace

Writer::Writer(const std::filesystem::path& path, ScalarKind token_kind,
               const std::vector<std::string>& sections)
    : name_(path),
      token_kind_(token_kind),
      token_type_(token_type(name_, token_kind)),
      output_(path, OutputFile::Access::seekable) {
  for (const std::string& section : sections) {
    expect_range_section(name_, section);
    sections_.try_emplace(section);
  }
  output_.write(
      fmt::format("{}{}{}{}", kMagic, big_endian(0, sizeof(std::uint64_t)), kWhole.opening, kTokens.opening));
}

void Writer::expect_open() const {
  if (!is_open_) fail(name_, "this writer has committed its file, or has failed to write");
}

void Writer::expect_fit(const Documents& documents) const {
  if (const ScalarKind kind = documents.tokens.children[0].column.kind; kind != token_kind_) {
    fail(name_,
         fmt::format("these tokens are {}, but the dataset's are {}", name_of(kind), name_of(token_kind_)),
         ErrorCode::type_mismatch);
  }
  for (const std::string_view name : kRangeSections) {
    if (sections_.contains(name) && !documents.ranges.contains(name))
      fail(name_, fmt::format("the dataset has {}, but these documents have none", name));
  }
  for (const auto& [name, ranges] : documents.ranges) {
    const auto section = sections_.find(name);
    if (section == sections_.end()) fail(name_, fmt::format("the dataset has no section {}", excerpt(name)));
    if (ranges.length != documents.tokens.length) {
      fail(name_, fmt::format("there are tokens for {} documents, but {} for {}", documents.tokens.length,
                              name, ranges.length));
    }
    if (const std::int64_t count = section->second.offsets.back() + ranges.children[0].length;
        count > kMostRanges) {
      fail(name_,
           fmt::format("{} would have {} ranges, and a file holds at most {}\n  hint: write several files",
                       name, count, kMostRanges),
           ErrorCode::out_of_range);
    }
  }
}

void Writer::append(const Documents& documents) {
  expect_open();
  expect_fit(documents);
  is_open_ = false;  // It stays so if a write fails midway.
  const ir::Chunk& tokens = documents.tokens.children[0];
  output_.write({reinterpret_cast<const char*>(tokens.column.data),
                 static_cast<std::size_t>(tokens.length * size_of(token_kind_))});
  naming_memory_failure(name_, [&] {
    append_offsets(token_offsets_, documents.tokens);
    for (const auto& [name, ranges] : documents.ranges) {
      RangeSection& section = sections_.at(name);
      append_offsets(section.offsets, ranges);
      const ir::Chunk& pairs = ranges.children[0];
      for (std::int64_t i = 0; i < pairs.length; ++i) {
        for (const ir::Chunk& end : pairs.children)
          section.pairs.push_back(end.column.at(i).as<std::int32_t>());
      }
    }
  });
  is_open_ = true;
}

void Writer::commit() {
  expect_open();
  is_open_ = false;
  const std::int64_t documents = std::ssize(token_offsets_) - 1;
  output_.write(bytes_of(token_offsets_));
  output_.write(kTokens.closing);
  std::string entries =
      fmt::format(R"("tokens": {{{}, "num_documents": {}, "num_tokens": {}, "data_type": "{}"}})",
                  place_of(kTokens, kHeaderSize + std::ssize(kWhole.opening), output_.tell()), documents,
                  token_offsets_.back(), token_type_);
  for (const std::string_view name : kRangeSections) {
    const auto section = sections_.find(name);
    if (section == sections_.end()) {
      entries += absent(name);
      continue;
    }
    const std::int64_t begin = output_.tell();
    output_.write(kRanges.opening);
    output_.write(bytes_of(section->second.pairs));
    output_.write(bytes_of(section->second.offsets));
    output_.write(kRanges.closing);
    entries +=
        fmt::format(R"(, "{}": {{{}, "num_documents": {}, "num_ranges": {}}})", name,
                    place_of(kRanges, begin, output_.tell()), documents, section->second.offsets.back());
  }
  for (const char* name : kOtherSections) entries += absent(name);
  output_.write(kWhole.closing);

  const std::int64_t trailer_start = output_.tell();
  const std::string trailer =
      fmt::format("{{{}, {}}}", place_of(kWhole, kHeaderSize, trailer_start), entries);
  output_.write(big_endian(trailer.size(), sizeof(std::uint32_t)) + trailer);
  output_.seek(std::ssize(kMagic), SEEK_SET);
  output_.write(big_endian(trailer_start, sizeof(std::uint64_t)));
  output_.commit();
}

}  // namespace spotweld::io::fast_llm
