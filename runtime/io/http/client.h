#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <spotweld/remote.h>

#include "runtime/io/http/transfer.h"
#include "runtime/io/http/url.h"

namespace spotweld::io::http {

/// `size` bytes, which are at least one, from `first` on, or else at the file's end.
struct ByteRange {
  std::optional<std::int64_t> first;
  std::int64_t size = 0;
};

/// Some of a file's bytes.
struct Download {
  std::string bytes;
  std::int64_t first = 0;
  std::int64_t file_size = 0;
  std::string version;  ///< Its ETag, or else when it was changed, if the server says.
};

/// Reads from a web server or from S3. It follows redirects, and repeats requests that fail for a cause that
/// may pass. Any other failure is an `Error` that names the URL. Any thread may use it.
class Client {
 public:
  /// For what lies under `root`, or around it on the same host, with the options that `root` has now.
  explicit Client(const Url& root);

  [[nodiscard]] int requests_at_once() const { return options_.requests; }

  /// Nothing if, and only if, the server says 404. It has at least the range's first byte, unless the file
  /// ends before that. A server that ignores ranges gives the whole file.
  [[nodiscard]] std::optional<Download> get(const Url& url, const std::optional<ByteRange>& range = {}) const;
  /// The names of the folders in an S3 folder.
  [[nodiscard]] std::vector<std::string> folders_in(const Url& folder) const;

 private:
  [[nodiscard]] Request request_for(const Url& url, const std::string& query) const;
  /// A reply with the status 200, 206, 404 or 416.
  [[nodiscard]] Reply send(const Url& url, const Request& request,
                           const std::optional<ByteRange>& range) const;
  [[nodiscard]] std::string describe(const Url& url, const Reply& reply) const;

  RemoteOptions options_;
};

}  // namespace spotweld::io::http
