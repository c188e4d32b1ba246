#include "function/registry.h"
#include "function/scalar/char_padding.h"
#include "function/scalar/like_pattern.h"

namespace rubato {
namespace {

class LikeKernel final : public ScalarKernel {
 public:
  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& errors) override {
    MutableVectorPtr result = Vector::flat(Type::boolean(), rows);
    auto* matches = result->mutableValues<uint8_t>();
    const Vector& values = *arguments[0];
    const bool isChar = values.type().is(TypeKind::kChar);
    const bool onePattern = arguments[1]->isConstant() && arguments.back()->isConstant();
    if (onePattern && values.isFlat() && !isChar && rows > 0 && prepare(arguments, 0)) {
      pattern_->matchAll({values.values<StringView>(), rows}, matches);
      return result;
    }
    StringArena padded;
    for (uint32_t row = 0; row < rows; ++row) {
      const std::string_view text = values.at<StringView>(row).view();
      if (!prepare(arguments, row)) errors.add(row, error_);
      matches[row] =
          pattern_ && pattern_->matches(isChar ? withPadding(padded, text, values.type().length()) : text);
    }
    return result;
  }

 private:
  // Makes the row's pattern the current one; false if it is invalid.
  bool prepare(std::span<const VectorPtr> arguments, uint32_t row) {
    const std::string_view text = arguments[1]->at<StringView>(row).view();
    std::optional<std::string_view> escape;
    if (arguments.size() > 2) escape = arguments[2]->at<StringView>(row).view();
    if ((pattern_ || error_) && text == text_ && escape == escape_) return pattern_.has_value();
    text_ = text;
    escape_ = escape;
    try {
      pattern_.emplace(text, escape);
    } catch (const Error& error) {
      error_ = std::make_shared<Error>(error);
    }
    return pattern_.has_value();
  }

  std::string text_;
  std::optional<std::string> escape_;
  std::optional<LikePattern> pattern_;
  RowErrors::ErrorPtr error_;
};

void like(ScalarFunction& function) {
  function.canFail = function.parameterTypes.size() > 2;
  function.makeKernel = [] { return std::make_unique<LikeKernel>(); };
}

}  // namespace

void registerLike(FunctionRegistry& registry) {
  registry.scalar("LIKE",
                  {"Whether a text fits a pattern, in which % is any text and _ any one character.",
                   "'50% off' LIKE '__!%%' ESCAPE '!'", "true"},
                  {{"(varchar, varchar) -> boolean", like},
                   {"(char, varchar) -> boolean", like},
                   {"(varchar, varchar, varchar) -> boolean", like},
                   {"(char, varchar, varchar) -> boolean", like}});
}

}  // namespace rubato
