#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spotweld::io::http {

/// A URL that names a file or a folder, and holds no credential.
struct Url {
  std::string scheme;  ///< "http", "https" or "s3".
  std::string host;    ///< With any port. For S3 it is the bucket.
  std::string path;    ///< Empty, or it starts with a slash and does not end with one.

  /// Throws for another scheme, a user's name, a password or a query, and quotes none of those.
  static Url parse(std::string_view text);

  [[nodiscard]] bool is_s3() const { return scheme == "s3"; }
  [[nodiscard]] std::string text() const { return scheme + "://" + host + path; }
  /// `name` may have several steps, and is taken literally.
  [[nodiscard]] Url child(std::string_view name) const;
  /// `path` must not be empty.
  [[nodiscard]] Url parent() const { return {scheme, host, path.substr(0, path.rfind('/'))}; }
  /// A part of `path`, as the names that it stands for. S3's keys are written as they are, with no escapes.
  [[nodiscard]] std::string literal(std::string_view part) const;
};

/// Whether `text` starts with any scheme.
bool is_url(std::string_view text);
/// A URL of any scheme, without the parts that may be secret.
std::string without_secrets(std::string_view url);

/// Escapes all but letters, digits, "-._~" and the characters in `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string percent_decoded(std::string_view text);
std::string lower_case(std::string_view text);

}  // namespace spotweld::io::http
