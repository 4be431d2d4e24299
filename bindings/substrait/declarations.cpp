#include "bindings/substrait/declarations.h"

#include <fmt/format.h>

namespace spotweld::substrait {
namespace {

// Before there were URNs, producers gave the file's address, or its name alone.
bool is_standard(std::string_view extension) {
  return extension.empty() || extension.starts_with("extension:io.substrait:") ||
         extension.find("/substrait-io/substrait/") != std::string_view::npos ||
         extension.starts_with("/functions_") || extension.starts_with("functions_");
}

std::map<std::int32_t, std::string_view> read_extensions(const Message& top, Tag tag) {
  enum : Tag { kAnchor = 1, kAddress };
  std::map<std::int32_t, std::string_view> all;
  for (const Encoded& encoded : top.messages(tag)) {
    const Message extension(encoded, "SimpleExtensionURN", {kAnchor, kAddress});
    all[extension.int32(kAnchor)] = extension.text(kAddress);
  }
  return all;
}

}  // namespace

Declarations::Declarations(const Message& top, Tag version) {
  enum : Tag { kType = 1, kVariation, kFunction };
  enum : Tag { kUri = 1, kAnchor, kName, kUrn };
  enum : Tag { kMajor = 1, kMinor, kPatch, kHash, kProducer };
  const auto uris = read_extensions(top, kUris);
  const auto urns = read_extensions(top, kUrns);
  for (const Encoded& encoded : top.messages(kExtensions)) {
    const Message choice(encoded, "SimpleExtensionDeclaration", {kType, kVariation, kFunction});
    const Tag kind = choice.choice();
    const Message one(choice.message(kind), "extension", {kUri, kAnchor, kName, kUrn});
    Declared declared{one.text(kName)};
    if (const auto urn = urns.find(one.int32(kUrn)); urn != urns.end()) {
      declared.extension = urn->second;
    } else if (const auto uri = uris.find(one.int32(kUri)); uri != uris.end()) {
      declared.extension = uri->second;
    }
    auto& all = kind == kType ? types_ : kind == kVariation ? variations_ : functions_;
    if (!all.emplace(one.int32(kAnchor), declared).second)
      one.reject(fmt::format("the anchor {} is declared twice", one.int32(kAnchor)));
  }
  if (!top.has(version)) return;
  producer_ =
      Message(top.message(version), "Version", {kMajor, kMinor, kPatch, kHash, kProducer}).text(kProducer);
}

std::string_view Declarations::function(const Encoded& place, std::int32_t anchor) const {
  const auto found = functions_.find(anchor);
  if (found == functions_.end()) place.reject(fmt::format("no function has the anchor {}", anchor));
  const auto& [name, extension] = found->second;
  if (!is_standard(extension)) place.refuse(fmt::format("the function '{}' of {}", name, extension));
  return name.substr(0, name.find(':'));
}

std::string_view Declarations::type(const Encoded& place, std::int32_t anchor) const {
  const auto found = types_.find(anchor);
  if (found == types_.end()) place.reject(fmt::format("no type has the anchor {}", anchor));
  const auto& [name, extension] = found->second;
  if (!is_standard(extension) && extension.find("/apache/arrow/") == std::string_view::npos)
    place.refuse(fmt::format("the type '{}' of {}", name, extension));
  return name;
}

void Declarations::expect_known_variation(const Encoded& place, std::int32_t anchor) const {
  if (anchor == 0) return;
  if (const auto found = variations_.find(anchor); found != variations_.end())
    place.refuse(fmt::format("the type variation '{}'", found->second.name));
  if (!is_from_datafusion()) place.reject(fmt::format("no type variation has the anchor {}", anchor));
}

}  // namespace spotweld::substrait
