#include <algorithm>
#include <cstddef>
#include <cstring>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runtime/io/datasets/fast_llm.h"
#include "runtime/io/files/mapped_file.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::fast_llm {
namespace {

using Json = nlohmann::json;

/// The bytes `[begin, end)` of the file.
struct Extent {
  std::int64_t begin;
  std::int64_t end;
};

/// An object of the trailer, and what errors call it.
struct Section {
  std::string name;
  const Json& entry;
};

class Reader {
 public:
  Reader(std::string name, MappedFile file) : name_(std::move(name)), file_(std::move(file)) {}

  [[nodiscard]] Documents read() const {
    const std::int64_t trailer_start =
        big_endian(kMagic.size(), sizeof(std::uint64_t), "the trailer's offset");
    const Json trailer = parse_trailer(trailer_start);
    const Section whole{"the trailer", trailer};
    const Extent body = contents(whole, kWhole, {kHeaderSize, trailer_start});
    Documents documents{read_tokens({"section tokens", member(whole, "tokens")}, body), {}};
    for (const std::string_view name : kRangeSections) {
      const auto entry = trailer.find(name);
      if (entry == trailer.end()) continue;
      const Section section{fmt::format("section {}", name), *entry};
      if (text(section, "type") != "none")
        documents.ranges.emplace(name, read_ranges(section, body, documents.tokens.length));
    }
    return documents;
  }

 private:
  [[noreturn]] void refuse(const Section& section, const std::string& message) const {
    fail(name_, section.name + ": " + message);
  }

  [[nodiscard]] std::string_view bytes(std::uint64_t start, std::uint64_t count,
                                       std::string_view what) const {
    const std::size_t size = file_.bytes.size();
    if (start <= size && count <= size - start) return file_.bytes.substr(start, count);
    fail(name_, fmt::format("the file has {} bytes, but {} takes {} from byte {}\n"
                            "  hint: it is cut short or damaged",
                            size, what, count, start));
  }

  [[nodiscard]] std::int64_t big_endian(std::int64_t start, std::size_t count, std::string_view what) const {
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes(start, count, what)) number = number << 8 | byte;
    return static_cast<std::int64_t>(number);
  }

  [[nodiscard]] Json parse_trailer(std::int64_t start) const {
    if (start == 0) fail(name_, "the trailer's offset is 0\n  hint: the file's writer did not finish");
    constexpr std::int64_t kLengthSize = sizeof(std::uint32_t);
    const std::int64_t length = big_endian(start, kLengthSize, "the trailer's length");
    try {
      return Json::parse(bytes(start + kLengthSize, length, "the trailer"));
    } catch (const Json::parse_error& error) {
      fail(name_, fmt::format("the trailer is not JSON at byte {}", start + kLengthSize + error.byte - 1));
    } catch (const Json::out_of_range&) {
      fail(name_, "the trailer holds a number that is too large");
    }
  }

  [[nodiscard]] const Json& member(const Section& section, const char* key) const {
    const auto found = section.entry.find(key);
    if (found == section.entry.end()) refuse(section, fmt::format("there is no \"{}\"", key));
    return *found;
  }

  [[nodiscard]] std::string text(const Section& section, const char* key) const {
    const Json& value = member(section, key);
    if (!value.is_string()) refuse(section, fmt::format("\"{}\" is not a string", key));
    return value.get<std::string>();
  }

  // No count or offset can pass the file's size, so sums of these and their small multiples do not overflow.
  [[nodiscard]] std::int64_t number(const Section& section, const char* key) const {
    const Json& value = member(section, key);
    if (!value.is_number_unsigned() || value.get<std::uint64_t>() > file_.bytes.size()) {
      refuse(section, fmt::format("\"{}\" is {}, but must be a whole number up to the file's size, {}", key,
                                  value.is_number() ? value.dump() : "no number", file_.bytes.size()));
    }
    return value.get<std::int64_t>();
  }

  /// What lies between the section's markers.
  [[nodiscard]] Extent contents(const Section& section, const SectionType& type, Extent room) const {
    if (const std::string found = text(section, "type"); found != type.name)
      refuse(section, fmt::format("the type is {}, not '{}'", excerpt(found), type.name));
    const Extent outer{number(section, "begin"), number(section, "end")};
    const Extent inner{outer.begin + std::ssize(type.opening), outer.end - std::ssize(type.closing)};
    if (outer.begin < room.begin || outer.end > room.end || inner.begin > inner.end) {
      refuse(section, fmt::format("bytes [{}, {}) are no section within [{}, {})", outer.begin, outer.end,
                                  room.begin, room.end));
    }
    for (const auto& [start, marker] : {std::pair(outer.begin, type.opening), {inner.end, type.closing}}) {
      if (const std::string_view found = file_.bytes.substr(start, marker.size()); found != marker)
        refuse(section, fmt::format("expected '{}' at byte {}, but found {}", marker, start, excerpt(found)));
    }
    return inner;
  }

  [[nodiscard]] ir::Column column(ScalarKind kind, std::int64_t start, std::int64_t stride) const {
    return {kind, reinterpret_cast<const std::byte*>(file_.bytes.data()) + start, stride, file_.owner};
  }

  /// The documents of a section that starts with `elements`, of `element_size` bytes each, and ends with
  /// offsets.
  template <class Offset>
  [[nodiscard]] ir::Chunk split(const Section& section, Extent arrays, const ir::Chunk& elements,
                                std::int64_t element_size) const {
    constexpr std::int64_t kOffsetSize = sizeof(Offset);
    const std::int64_t documents = number(section, "num_documents");
    const std::int64_t start = arrays.begin + elements.length * element_size;
    if (const std::int64_t end = start + (documents + 1) * kOffsetSize; end != arrays.end) {
      refuse(section, fmt::format("its counts need {} bytes, but it holds {}", end - arrays.begin,
                                  arrays.end - arrays.begin));
    }
    for (std::int64_t i = 0, last = 0; i <= documents; ++i) {
      Offset offset = 0;
      std::memcpy(&offset, file_.bytes.data() + start + i * kOffsetSize, sizeof offset);
      const std::int64_t least = i == documents ? elements.length : last;
      const std::int64_t most = i == 0 ? 0 : elements.length;
      if (offset < least || offset > most) {
        refuse(section,
               fmt::format("cumulative count {} at byte {} is {}, but the counts must rise from 0 to {}", i,
                           start + i * kOffsetSize, offset, elements.length));
      }
      last = offset;
    }
    return {ir::Form::vectors, documents, column(kind_of<Offset>, start, kOffsetSize), {elements}};
  }

  [[nodiscard]] ir::Chunk read_tokens(const Section& section, Extent body) const {
    const Extent arrays = contents(section, kTokens, body);
    const std::string name = text(section, "data_type");
    const auto* type = std::ranges::find(kTokenTypes, name, [](const auto& each) { return each.first; });
    if (type == kTokenTypes.end())
      refuse(section,
             fmt::format("the data type {} is not uint8, int8, int16, int32 or int64", excerpt(name)));
    const std::int64_t size = size_of(type->second);
    const auto tokens =
        ir::Chunk::of(column(type->second, arrays.begin, size), number(section, "num_tokens"));
    return split<std::int64_t>(section, arrays, tokens, size);
  }

  [[nodiscard]] ir::Chunk read_ranges(const Section& section, Extent body, std::int64_t documents) const {
    constexpr std::int64_t kSize = sizeof(std::int32_t);
    const Extent arrays = contents(section, kRanges, body);
    if (const std::int64_t own = number(section, "num_documents"); own != documents)
      refuse(section, fmt::format("it has {} documents, but there are tokens for {}", own, documents));
    const std::int64_t count = number(section, "num_ranges");
    const auto every_other = [&](std::int64_t start) {
      return ir::Chunk::of(column(ScalarKind::i32, start, 2 * kSize), count);
    };
    const ir::Chunk pairs{
        ir::Form::structs, count, {}, {every_other(arrays.begin), every_other(arrays.begin + kSize)}};
    return split<std::int32_t>(section, arrays, pairs, 2 * kSize);
  }

  std::string name_;
  MappedFile file_;
};

}  // namespace

void expect_range_section(const std::string& file, std::string_view name) {
  if (std::ranges::find(kRangeSections, name) != kRangeSections.end()) return;
  fail(file, fmt::format("{} is no section of ranges; those are {}", excerpt(name),
                         fmt::join(kRangeSections, ", ")));
}

File read(const std::filesystem::path& path) {
  return naming_memory_failure(path.string(), [&]() -> File {
    InputFile input(path);
    if (const std::string_view start = input.peek(kMagic.size()); start != kMagic) {
      fail(input.name(), fmt::format("this is not a Fast-LLM dataset: it starts with {}, and not with '{}'",
                                     excerpt(start), kMagic));
    }
    return {input.name(), Reader(input.name(), map_file(input)).read()};
  });
}

}  // namespace spotweld::io::fast_llm
