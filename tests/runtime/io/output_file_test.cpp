#include "runtime/system/output_file.h"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>

#include "tests/support/files.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
using io::OutputFile;
using testing::file_contents;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Makes writes fail beyond a size, as they do on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit{bytes, old_limit_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &old_limit_);
    std::signal(SIGXFSZ, old_handler_);
  }

 private:
  rlimit old_limit_{};
  void (*old_handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

void publish(const fs::path& path, std::string_view contents) {
  OutputFile output(path, OutputFile::Access::sequential);
  output.write(contents);
  output.commit();
}

class AtomicOutput : public ::testing::Test {
 protected:
  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder_.path()), {}); }

  testing::TemporaryFolder folder_;
  fs::path target_ = folder_.write("target", "old");
};

TEST_F(AtomicOutput, TheOldFileStandsUntilTheCommit) {
  OutputFile output(target_, OutputFile::Access::sequential);
  output.write(std::string(100'000, 'x'));
  EXPECT_EQ(file_contents(target_), "old");
  output.commit();
  EXPECT_EQ(fs::file_size(target_), 100'000U);
  EXPECT_EQ(file_count(), 1);
}

TEST_F(AtomicOutput, AFailedWriteLeavesOnlyTheOldFile) {
  const auto zeros = std::make_shared<std::array<char, 100'000>>();
  // The small array fails when its buffer is flushed, the large one while it is written.
  for (const std::int64_t size : {1'000, 100'000}) {
    const DenseArray array{ScalarKind::u8, {size}, zeros};
    const auto refused = ThrowsMessage<Error>(HasSubstr("target: cannot write: File too large"));
    const auto under_limit = [](auto write) {
      return [write] {
        const FileSizeLimit limit(500);
        write();
      };
    };
    EXPECT_THAT(under_limit([&] { write_npy(target_, array); }), refused);
    EXPECT_THAT(under_limit([&] { write_npz(target_, {{"zeros", array}}); }), refused);
    EXPECT_EQ(file_contents(target_), "old");
    EXPECT_EQ(file_count(), 1);
  }
}

TEST_F(AtomicOutput, KeepsOldPermissionsAndGivesNewFilesTheUsualOnes) {
  publish(folder_.path() / "new", "new");
  EXPECT_EQ(fs::status(folder_.path() / "new").permissions(), fs::status(target_).permissions());
  fs::permissions(target_, fs::perms{0660});
  publish(target_, "new");
  EXPECT_EQ(fs::status(target_).permissions(), fs::perms{0660});
}

TEST_F(AtomicOutput, FollowsLinksEvenToAFileThatIsNotThereYet) {
  for (const std::string name : {"target", "absent"}) {
    const fs::path link = folder_.path() / ("to_" + name);
    fs::create_symlink(name, link);
    publish(link, "new");
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(file_contents(folder_.path() / name), "new");
  }
}

TEST_F(AtomicOutput, WritesAWholeArchiveIntoAPipe) {
  const fs::path pipe = folder_.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  for (const fs::path& path : {pipe, target_}) write_npz(path, {{"format", std::string("csr")}});
  std::string received(4096, '\0');
  received.resize(::read(reader, received.data(), received.size()));
  ::close(reader);
  EXPECT_EQ(received, file_contents(target_));
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(AtomicOutput, WritesThroughADescriptorRedirectedToAFile) {
  const int descriptor = ::open(target_.c_str(), O_WRONLY | O_APPEND);
  publish("/dev/fd/" + std::to_string(descriptor), " and new");
  ::close(descriptor);
  EXPECT_EQ(file_contents(target_), "old and new");
}

TEST_F(AtomicOutput, NamesATargetThatCannotBeWritten) {
  const fs::path loop = folder_.path() / "loop";
  fs::create_symlink("loop", loop);
  for (const fs::path& path : {folder_.path() / "absent" / "file", folder_.path(), loop}) {
    EXPECT_THAT([&] { publish(path, "new"); }, ThrowsMessage<Error>(HasSubstr(path.string() + ": cannot ")));
  }
}

}  // namespace
}  // namespace spotweld
