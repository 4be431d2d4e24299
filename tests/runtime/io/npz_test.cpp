#include <gmock/gmock.h>
#include <zip.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>

#include "runtime/io/numpy/npy_header.h"
#include "tests/support/files.h"

namespace spotweld {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::ThrowsMessage;

class Npz : public ::testing::Test {
 protected:
  void write_deflated(const std::map<std::string, std::string>& entries) const {
    zip_t* const archive = zip_open(path_.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : entries) {
      const auto index =
          zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
      zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, 0);
    }
    ASSERT_EQ(zip_close(archive), 0);
  }

  void expect_refused(const std::string& message) const {
    EXPECT_THAT([&] { read_npz(path_); }, ThrowsMessage<Error>(HasSubstr(message)));
  }

  testing::TemporaryFolder folder_;
  std::filesystem::path path_ = folder_.path() / "a.npz";
};

std::string npy_member(const std::string& dtype, const std::vector<std::int64_t>& shape,
                       const std::string& elements) {
  return io::format_npy_header({.dtype = dtype, .shape = shape}) + elements;
}

TEST_F(Npz, EveryKindOfMemberSurvivesARoundTrip) {
  const Strings ids = {"a", "", "é漢😀"};
  write_npz(path_, {{"number", DenseArray{ScalarKind::f64, {}, std::make_shared<double>(2.5)}},
                    {"no_numbers", DenseArray{ScalarKind::i32, {0, 3}, nullptr}},
                    {"ids", ids},
                    {"no_ids", Strings{}},
                    {"format", "csr"s},
                    {"größe", ""s}});
  const auto members = read_npz(path_);
  EXPECT_EQ(members.size(), 6U);
  EXPECT_EQ(*static_cast<const double*>(std::get<DenseArray>(members.at("number")).data.get()), 2.5);
  EXPECT_THAT(std::get<DenseArray>(members.at("no_numbers")).shape, ElementsAre(0, 3));
  EXPECT_EQ(std::get<Strings>(members.at("ids")), ids);
  EXPECT_EQ(std::get<Strings>(members.at("no_ids")), Strings{});
  EXPECT_EQ(std::get<std::string>(members.at("format")), "csr");
  EXPECT_EQ(std::get<std::string>(members.at("größe")), "");
}

TEST_F(Npz, StoresMembersUncompressedInNumpysDtypes) {
  write_npz(path_, {{"ids", Strings{"é", "xy"}}, {"format", "csr"s}});
  const std::string bytes = testing::file_contents(path_);
  EXPECT_THAT(bytes, HasSubstr(npy_member("<U2", {2}, "\xE9\0\0\0\0\0\0\0x\0\0\0y\0\0\0"s)));
  EXPECT_THAT(bytes, HasSubstr(npy_member("|S3", {}, "csr")));
  EXPECT_EQ(bytes.substr(10, 4), "\0\0\x21\0"s) << "the first entry's time is not 1980-01-01 00:00";
}

TEST_F(Npz, AnArchiveMayBeEmpty) {
  write_npz(path_, {});
  EXPECT_THAT(read_npz(path_), ElementsAre());
}

TEST_F(Npz, ReadsDeflatedMembersAndOtherSpellingsOfStrings) {
  write_deflated({{"big.npy", npy_member(">U1", {1}, "\0\0\0\xE9"s)},
                  {"bytes.npy", npy_member("|S2", {2}, "x\0yz"s)},
                  {"single.npy", npy_member("<U1", {}, "q\0\0\0"s)},
                  {"notes.txt", "not an array"}});
  const auto members = read_npz(path_);
  ASSERT_THAT(members, ElementsAre(Key("big"), Key("bytes"), Key("single")));
  EXPECT_THAT(std::get<Strings>(members.at("big")), ElementsAre("é"));
  EXPECT_THAT(std::get<Strings>(members.at("bytes")), ElementsAre("x", "yz"));
  EXPECT_EQ(std::get<std::string>(members.at("single")), "q");
}

TEST_F(Npz, NamesTheMemberThatItRefuses) {
  write_deflated({{"ids.npy", npy_member("|O", {1}, "")}});
  expect_refused("a.npz, member 'ids': the dtype '|O'");
  write_deflated({{"ids.npy", npy_member("<U1", {1, 1}, "")}});
  expect_refused("strings in 2 dimensions");
  write_deflated({{"ids.npy", npy_member("<U1", {1}, "\0\xD8\0\0"s)}});
  expect_refused("0xd800, which is not a character");
  write_deflated({{"ids.npy", npy_member("<U0", {1'000'000'000'000}, "")}});
  expect_refused("the dtype '<U0'");
}

TEST_F(Npz, RefusesADamagedArchive) {
  write_npz(path_, {{"text", "payload"s}});
  std::string bytes = testing::file_contents(path_);
  folder_.write("a.npz", bytes.substr(0, bytes.size() - 30));
  expect_refused("truncated or corrupt");
  bytes[bytes.find("payload")] = 'P';
  folder_.write("a.npz", bytes);
  expect_refused("member 'text': cannot unpack: CRC error");
  folder_.write("a.npz", "1,2,3\n");
  expect_refused("not an .npz file");
}

TEST_F(Npz, RefusesToWriteStringsThatAreNotUtf8) {
  for (const char* text : {"caf\xE9", "\x80", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2xy"}) {
    const auto write = [&] { write_npz(path_, {{"ids", Strings{"fine", text}}}); };
    EXPECT_THAT(write, ThrowsMessage<Error>(HasSubstr("member 'ids': string 1")));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

}  // namespace
}  // namespace spotweld
