#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>

#include <gmock/gmock.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::TemporaryFolder;
using ::testing::ThrowsMessage;

std::string npy(const std::string& header, const std::string& elements, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + elements;
}

std::string header(const std::string& dtype, const std::string& shape, const std::string& fortran = "False") {
  return "{'descr': '" + dtype + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

DenseArray parse_npy(std::string_view bytes) { return read_npy(TemporaryFolder().write("a.npy", bytes)); }

template <class T>
std::vector<T> elements(const DenseArray& array) {
  EXPECT_EQ(array.kind, kind_of<T>);
  const auto* first = static_cast<const T*>(array.data.get());
  const auto count = std::reduce(array.shape.begin(), array.shape.end(), std::int64_t{1}, std::multiplies());
  return std::vector<T>(first, first + count);
}

void expect_npy_refused(std::string_view bytes, const std::string& message) {
  EXPECT_THAT([&] { parse_npy(bytes); }, ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(Npy, ReadsEachVersionAndGzip) {
  for (const char version : {1, 2, 3}) {
    const std::string bytes = npy(header("<i2", "(2,)"), "\x01\x02\xFF\xFF", version);
    EXPECT_THAT(elements<std::int16_t>(parse_npy(bytes)), ElementsAre(0x201, -1));
    EXPECT_THAT(elements<std::int16_t>(parse_npy(testing::gzipped(bytes))), ElementsAre(0x201, -1));
  }
  expect_npy_refused(npy(header("<i2", "(0,)"), "", 4), "version 4 is not supported");
}

TEST(Npy, MapsWhatLiesReadyAndReadsTheRest) {
  const TemporaryFolder folder;
  const auto mapped = [&](const std::string& bytes) { return map_npy(folder.write("a.npy", bytes)); };
  const auto aligned = [](std::string text) { return text.append(118 - text.size(), ' '); };
  const std::string plain = npy(aligned(header("<i2", "(2,)")), "\x01\x02\xFF\xFF");
  {
    const DenseArray array = mapped(plain);
    std::fstream(folder.path() / "a.npy").seekp(128).put('\x07');
    EXPECT_THAT(elements<std::int16_t>(array), ElementsAre(0x207, -1));
  }
  for (const std::string& bytes :
       {testing::gzipped(plain), npy(aligned(header(">i2", "(2,)")), "\x02\x01\xFF\xFF"),
        npy(aligned(header("<i2", "(2,)")) + ' ', "\x01\x02\xFF\xFF")})
    EXPECT_THAT(elements<std::int16_t>(mapped(bytes)), ElementsAre(0x201, -1));
  EXPECT_THAT(elements<std::uint8_t>(mapped(npy(header("|u1", "(2, 2)", "True"), "\1\2\3\4"))),
              ElementsAre(1, 3, 2, 4));
  EXPECT_THAT([&] { mapped(plain.substr(0, 131)); }, ThrowsMessage<Error>(HasSubstr("truncated")));
  EXPECT_THROW(mapped(""), Error);
}

TEST(Npy, ReadsHeadersFromOtherWriters) {
  const DenseArray array =
      parse_npy(npy("{\"shape\":(1L,2L),\"fortran_order\":False,\"descr\":\"u1\"}\n", "\1\2"));
  EXPECT_THAT(array.shape, ElementsAre(1, 2));
  EXPECT_THAT(elements<std::uint8_t>(array), ElementsAre(1, 2));
}

TEST(Npy, SwapsBigEndianElements) {
  EXPECT_THAT(elements<std::uint32_t>(parse_npy(npy(header(">u4", "(1,)"), "\1\2\3\4"))),
              ElementsAre(0x01020304));
  EXPECT_THAT(elements<double>(parse_npy(npy(header(">f8", "()"), "\x3F\xF8\0\0\0\0\0\0"s))),
              ElementsAre(1.5));
}

TEST(Npy, TurnsFortranOrderIntoC) {
  const DenseArray array =
      parse_npy(npy(header("|i1", "(2, 3, 2)", "True"), "\0\1\2\3\4\5\6\7\10\11\12\13"s));
  EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
  EXPECT_THAT(elements<std::int8_t>(array), ElementsAre(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
  EXPECT_THAT(parse_npy(npy(header(">f4", "(0, 3)", "True"), "")).shape, ElementsAre(0, 3));
}

TEST(Npy, AnyNonZeroByteIsTrue) {
  EXPECT_THAT(elements<bool>(parse_npy(npy(header("|b1", "(3,)"), "\0\1\xFF"s))),
              ElementsAre(false, true, true));
}

TEST(Npy, RefusesOtherDtypesByName) {
  expect_npy_refused(npy(header("<f2", "(0,)"), ""), "'<f2' (float16)");
  expect_npy_refused(npy(header("<c16", "(0,)"), ""), "'<c16' (complex)");
  expect_npy_refused(npy(header("|O", "(0,)"), ""), "'|O' (pickled Python objects)");
  expect_npy_refused(npy(header("<M8[ns]", "(0,)"), ""), "(datetime64)");
  expect_npy_refused(npy(header("<U3", "(0,)"), ""), "'<U3' (strings)");
  expect_npy_refused(npy("{'descr': [('a', '<i4')]}", ""), "structured dtypes");
}

TEST(Npy, RefusesAFileCutAnywhere) {
  const std::string bytes = npy(header("<i2", "(2,)"), "abcd");
  for (std::size_t size = 6; size < bytes.size(); ++size)
    expect_npy_refused(bytes.substr(0, size), "truncated");
  expect_npy_refused("", "the file is empty");
  expect_npy_refused("1,2,3\n", "not an .npy file");
}

TEST(Npy, RefusesMalformedHeaders) {
  expect_npy_refused(npy(header("<i2", "(-1,)"), ""), "malformed at '-1");
  expect_npy_refused(npy("{'descr': '<i2", ""), "malformed");
  expect_npy_refused(npy("{'descr': '<i2'}", ""), "lacks descr, fortran_order or shape");
  expect_npy_refused("\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "claims 4294967295 bytes");
}

TEST(Npy, DoesNotTrustTheShape) {
  expect_npy_refused(npy(header("<f8", "(4294967296, 4294967296)"), ""), "too large");
  expect_npy_refused(npy(header("<f8", "(0, 4294967296, 4294967296)"), ""), "too large");
  expect_npy_refused(npy(header("<f8", "(99999999999999999999,)"), ""), "too large");
  expect_npy_refused(npy(header("<f8", "(1000000000000000000,)"), "abc"),
                     "it has 3 of 8000000000000000000 bytes");
}

TEST(Npy, WritesTheBytesThatNumpyDoes) {
  const TemporaryFolder folder;
  write_npy(folder.path() / "a", {ScalarKind::i16, {1}, std::make_shared<std::int16_t>(0x201)});
  std::string padded = header("<i2", "(1,)");
  padded.resize(117, ' ');
  EXPECT_EQ(testing::file_contents(folder.path() / "a"), npy(padded + '\n', "\1\2"));
}

TEST(Npy, EveryKindSurvivesARoundTrip) {
  const TemporaryFolder folder;
  using enum ScalarKind;
  for (const ScalarKind kind : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64}) {
    dispatch(kind, [&]<class T>(T) {
      const auto values = std::make_shared<std::array<T, 2>>(std::array<T, 2>{T(0), T(100)});
      write_npy(folder.path() / "a", {kind, {2, 1}, values});
      const DenseArray array = read_npy(folder.path() / "a");
      EXPECT_THAT(array.shape, ElementsAre(2, 1));
      EXPECT_TRUE(std::ranges::equal(elements<T>(array), *values)) << name_of(kind);
    });
  }
}

TEST(Npy, RefusesToWriteAnImpossibleArray) {
  const TemporaryFolder folder;
  EXPECT_THROW(write_npy(folder.path() / "a", {ScalarKind::f64, {-1}, nullptr}), Error);
  EXPECT_THROW(write_npy(folder.path() / "a", {ScalarKind::f64, {1}, nullptr}), Error);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace spotweld
