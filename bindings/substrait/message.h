#pragma once

// Protobuf's wire format, one message at a time.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <spotweld/error.h>

namespace spotweld::substrait {

/// A field's number.
using Tag = std::uint32_t;

/// A message that has yet to be read.
struct Encoded {
  /// Each throws an error that gives the message's place in the input.
  [[noreturn]] void fail(ErrorCode code, std::string_view message) const;
  /// For what is valid, and that Spotweld lacks.
  [[noreturn]] void refuse(std::string_view what) const;
  /// For what is not valid.
  [[noreturn]] void reject(std::string_view why) const { fail(ErrorCode::invalid_program, why); }

  /// What `read` gives. An operation's error is given this place. If there is a `subject`, such as "the
  /// cast", one about types refuses that.
  template <class Read>
  auto placing_errors(const Read& read,
                      std::string_view subject = {}) const {  // NOLINT(modernize-use-nodiscard)
    try {
      return read();
    } catch (const Error& error) {
      if (error.operation() == "substrait") throw;
      place(error, subject);
    }
  }
  [[noreturn]] void place(const Error& error, std::string_view subject) const;

  std::string_view bytes;
  std::int64_t offset = 0;  ///< From the start of the input.
  int depth = 0;
};

/// The fields of a message. An absent number is 0, and absent text is empty.
class Message : public Encoded {
 public:
  /// Throws at any field that is not `known`, since it might change the meaning. Those in `lacking` are
  /// refused by their names.
  Message(const Encoded& encoded, std::string_view name, std::initializer_list<Tag> known,
          std::initializer_list<std::pair<Tag, std::string_view>> lacking = {});

  [[nodiscard]] bool has(Tag tag) const;
  /// The tag of the one field, apart from `others`.
  [[nodiscard]] Tag choice(std::initializer_list<Tag> others = {}) const;

  [[nodiscard]] std::int64_t integer(Tag tag) const;
  [[nodiscard]] std::int32_t int32(Tag tag) const { return static_cast<std::int32_t>(integer(tag)); }
  [[nodiscard]] float float32(Tag tag) const;
  [[nodiscard]] double float64(Tag tag) const;
  [[nodiscard]] std::string_view binary(Tag tag) const;
  /// Throws unless it is UTF-8.
  [[nodiscard]] std::string_view text(Tag tag) const;
  /// Throws if it is absent.
  [[nodiscard]] Encoded message(Tag tag) const;
  [[nodiscard]] std::optional<Encoded> optional(Tag tag) const;

  // Repeated fields.
  [[nodiscard]] std::vector<std::int32_t> int32s(Tag tag) const;
  [[nodiscard]] std::vector<std::string_view> texts(Tag tag) const;
  [[nodiscard]] std::vector<Encoded> messages(Tag tag) const;

  /// The field is an AdvancedExtension, whose optimisations may be ignored and whose enhancement may not.
  void expect_no_enhancement(Tag tag) const;

 private:
  enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };
  struct Field {
    Tag tag = 0;
    Wire wire = Wire::varint;
    std::uint64_t bits = 0;
    std::string_view bytes;
  };

  [[nodiscard]] const Field* find(Tag tag, Wire wire) const;
  [[nodiscard]] Encoded nested(const Field& field) const;
  [[nodiscard]] std::string_view utf8(std::string_view text) const;
  void expect_wire(const Field& field, Wire wire) const;

  std::string_view name_;
  std::vector<Field> fields_;
};

/// Whether two names differ at most in the case of their ASCII letters.
bool is_same_word(std::string_view left, std::string_view right);

}  // namespace spotweld::substrait
