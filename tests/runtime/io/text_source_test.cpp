#include <gmock/gmock.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>

#include "runtime/io/files/line_reader.h"
#include "tests/support/files.h"

namespace spotweld {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::gzipped;
using ::testing::HasSubstr;
using testing::TemporaryFolder;
using ::testing::ThrowsMessage;

std::string text_of(std::string_view bytes) { return read_text(TemporaryFolder().write("text", bytes)); }

void expect_text_refused(std::string_view bytes, const std::string& cause) {
  EXPECT_THAT([&] { text_of(bytes); }, ThrowsMessage<Error>(HasSubstr(cause)));
}

std::string utf16(std::u16string_view text, std::endian order) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(order == std::endian::big ? unit >> 8 : unit);
    bytes += static_cast<char>(order == std::endian::big ? unit : unit >> 8);
  }
  return bytes;
}

std::vector<std::string> lines_of(std::string_view bytes) {
  const TemporaryFolder folder;
  io::InputFile input(folder.write("text", bytes));
  io::LineReader reader(input);
  std::vector<std::string> lines;
  while (const auto line = reader.next()) lines.emplace_back(*line);
  return lines;
}

TEST(ReadText, DropsOnlyTheByteOrderMark) {
  EXPECT_EQ(text_of("\xEF\xBB\xBFone\r\ntwo \xE9"), "one\r\ntwo \xE9");
  EXPECT_EQ(text_of(""), "");
}

TEST(ReadText, DecodesUtf16OnlyAfterAMark) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    EXPECT_EQ(text_of(utf16(u"\uFEFFé漢😀", order)), "é漢😀");
    EXPECT_EQ(text_of(utf16(u"\uFEFFa\u0100\u0100a", order)), "a\u0100\u0100a");
    expect_text_refused(utf16(u"aé漢😀", order), "UTF-16 with a byte-order mark");
    EXPECT_EQ(text_of(gzipped(utf16(u"\uFEFFé", order))), "é");
  }
}

TEST(ReadText, JoinsASurrogatePairAcrossBlocks) {
  const std::size_t count = io::kBlockSize / 2 - 1;
  EXPECT_EQ(text_of(utf16(u"\uFEFF" + std::u16string(count, u'a') + u"😀", std::endian::little)),
            std::string(count, 'a') + "😀");
}

TEST(ReadText, RefusesBrokenUtf16) {
  expect_text_refused("\xFF\xFEx\0y"s, "ends inside a character");
  expect_text_refused("\xFF\xFE\x3D\xD8", "ends inside a character");
  expect_text_refused("\xFF\xFE\n\0\x3D\xD8x\0"s, "text: line 2: the UTF-16 text has an unpaired surrogate");
  expect_text_refused(utf16(u"\uFEFF" + std::u16string(100'000, u'\n') + u'\xDC00', std::endian::big),
                      "line 100001: ");
}

TEST(ReadText, RefusesWhatIsNotText) {
  expect_text_refused("\x89HDF\r\n\x1A\n\0"s, "text: this is not text: line 3 has a zero byte");
  expect_text_refused("\xFF\xFE\0\0x\0\0\0"s, "text must be UTF-8, or UTF-16");
  expect_text_refused(gzipped(std::string(257, '\0') + "ustar"), "this is not text");
}

TEST(ReadText, UnpacksEveryGzipMember) {
  const std::string large(300'000, 'x');
  EXPECT_EQ(text_of(gzipped("one") + gzipped("") + gzipped(large) + "\0\0\0"s), "one" + large);
}

TEST(ReadText, RefusesGzipCutAnywhere) {
  const std::string packed = gzipped("some text");
  for (std::size_t size = 2; size < packed.size(); ++size)
    expect_text_refused(packed.substr(0, size), "truncated");
}

TEST(ReadText, RefusesCorruptGzip) {
  std::string packed = gzipped("some text");
  expect_text_refused(packed + "not gzip", "corrupt");
  packed[packed.size() - 8] ^= 1;  // The checksum.
  expect_text_refused(packed, "corrupt");
}

TEST(ReadText, NamesAFileThatItCannotRead) {
  const TemporaryFolder folder;
  EXPECT_THAT([&] { read_text(folder.path() / "absent"); },
              ThrowsMessage<Error>(HasSubstr("absent: cannot open")));
  EXPECT_THAT([&] { read_text(folder.path()); }, ThrowsMessage<Error>(HasSubstr("cannot read")));
}

TEST(LineReader, TakesEveryLineEnding) {
  EXPECT_THAT(lines_of("a\nb\r\nc\rd\r\r\ne"), ElementsAre("a", "b", "c", "d", "", "e"));
  EXPECT_THAT(lines_of(""), ElementsAre());
}

TEST(LineReader, CountsACrlfAcrossBlocksOnce) {
  const std::string first(io::kBlockSize - 1, 'a');
  const std::string second(3 * io::kBlockSize, 'b');
  EXPECT_THAT(lines_of(first + "\r\n" + second + "\n"), ElementsAre(first, second));
  EXPECT_THAT(lines_of(first + "\r\n"), ElementsAre(first));
}

TEST(LineReader, RefusesALineWithoutEnd) {
  EXPECT_THAT([] { lines_of("a\n" + std::string(17 << 20, 'b')); },
              ThrowsMessage<Error>(HasSubstr("line 2: the line is longer than 16 MiB")));
}

}  // namespace
}  // namespace spotweld
