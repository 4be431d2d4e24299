#pragma once

// How stores at http://, https:// and s3:// URLs are reached.

#include <map>
#include <optional>
#include <string>

#include <spotweld/export.h>

namespace spotweld {

/// A text that is empty is taken from the environment. No message quotes a credential, a header or the query.
struct RemoteOptions {
  // For s3:// alone. With no key, requests are not signed.
  std::string access_key_id;      ///< AWS_ACCESS_KEY_ID. The next two come from where this does.
  std::string secret_access_key;  ///< AWS_SECRET_ACCESS_KEY.
  std::string session_token;      ///< AWS_SESSION_TOKEN.
  std::string region;             ///< AWS_REGION, or AWS_DEFAULT_REGION.
  std::string endpoint;           ///< AWS_ENDPOINT_URL_S3, or AWS_ENDPOINT_URL. By default it is Amazon's.
  bool anonymous = false;         ///< Signs nothing, whatever keys there are.

  /// Sent with each request, but not to another host, port or scheme that a redirect names.
  std::map<std::string, std::string> headers;
  /// For http:// and https://, what follows the "?" of each request, such as a shared access signature.
  std::string query;
  /// A file of the certificates to trust: AWS_CA_BUNDLE for s3://, or SSL_CERT_FILE. By default, the
  /// system's.
  std::string ca_bundle;

  double timeout = 30;  ///< A request fails when nothing has come for so many seconds.
  int retries = 5;      ///< How often a request is repeated after a failure that may pass.
  int requests = 32;    ///< The most that one read of an array has under way.
};

/// Sets the options of `prefix`, which is a URL, and of all that lies under it, for what this process opens
/// from now on. The longest prefix wins. Without `options`, it removes those of `prefix`.
SPOTWELD_API void set_remote_options(const std::string& prefix, const std::optional<RemoteOptions>& options);

}  // namespace spotweld
