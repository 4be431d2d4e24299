#pragma once

// One GET request, by libcurl. That is loaded at the first request, so other programs neither need it nor
// wait for it to load.

#include <map>
#include <string>
#include <vector>

namespace spotweld::io::http {

struct Request {
  std::string url;
  std::vector<std::string> headers;  ///< Each is "Name: value".
  /// Unless it is empty, the request is signed for S3 in this region.
  std::string signing_region;
  std::string access_key_id;
  std::string secret_access_key;
  std::string ca_bundle;
  double timeout = 0;  ///< The longest silence, in seconds.
};

struct Reply {
  /// Why no whole reply came. It quotes nothing of the request or of the reply.
  std::string failure;
  bool may_pass = false;  ///< Whether that failure is worth another try.

  long status = 0;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string redirect;                        ///< A whole URL, with no user's name or password.
  std::string body;

  /// Empty if it is absent.
  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

/// Follows no redirect. It throws if the calling thread's call is to stop, and reuses open connections.
Reply transfer(const Request& request);

}  // namespace spotweld::io::http
