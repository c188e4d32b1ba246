// Compares the vector kernels with plain definitions, on random input and every instruction set.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <chrono>
#include <random>

#include "function/functions.h"
#include "function/scalar/integer_range.h"
#include "function/scalar/substring_search.h"
#include "type/calendar.h"
#include "type/value.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

class Kernels : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  size_t below(size_t bound) { return random_() % bound; }

  // Characters, not bytes, so that the plain LIKE can count them.
  using Characters = std::vector<std::string>;
  Characters randomCharacters(const Characters& alphabet, size_t maxLength) {
    Characters characters(below(maxLength + 1));
    for (std::string& character : characters) character = alphabet[below(alphabet.size())];
    return characters;
  }

  // Values of up to `bits` bits within the type's range, as a flat vector or a constant.
  VectorPtr randomIntegers(const Type& type, uint32_t rows, size_t bits) {
    const auto next = [&] {
      const Int128 size = static_cast<Int128>(random_() >> (64 - bits)) % (largestValue(type) + 1);
      return Value::ofInteger(type, below(2) ? size : -size);
    };
    if (below(3) == 0) return Vector::constant(next(), rows);
    VectorBuilder builder(type);
    for (uint32_t row = 0; row < rows; ++row) builder.append(next());
    return builder.finish();
  }

 private:
  std::mt19937_64 random_{7};  // NOLINT(bugprone-random-generator-seed)
};

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

std::string joined(const std::vector<std::string>& characters) {
  std::string text;
  for (const std::string& character : characters) text += character;
  return text;
}

bool plainLike(const std::vector<std::string>& text, const std::vector<std::string>& pattern) {
  // Whether the pattern so far matches the text's first i characters.
  std::vector<uint8_t> matched(text.size() + 1);
  matched[0] = 1;
  for (const std::string& symbol : pattern) {
    if (symbol[0] == '%') {
      for (size_t i = 1; i <= text.size(); ++i) matched[i] |= matched[i - 1];
      continue;
    }
    for (size_t i = text.size(); i > 0; --i)
      matched[i] = matched[i - 1] && (symbol[0] == '_' || symbol == text[i - 1]);
    matched[0] = 0;
  }
  return matched.back();
}

TEST_P(Kernels, LikeAgreesWithItsDefinition) {
  const Type types[] = {Type::varchar(), Type::varchar()};
  const auto kernel = resolveOperator(Operator::kLike, types)->makeKernel();
  for (int round = 0; round < 300; ++round) {
    const Characters pattern = randomCharacters({"a", "a", "b", "b", "é", "%", "%", "_"}, round % 2 ? 4 : 9);
    std::vector<Characters> texts(20);
    VectorBuilder builder(Type::varchar());
    for (Characters& text : texts) {
      text = randomCharacters({"a", "b", "é", "😀"}, round % 3 ? 6 : 90);
      builder.append(Value::varchar(joined(text)));
    }
    const VectorPtr arguments[] = {builder.finish(),
                                   Vector::constant(Value::varchar(joined(pattern)), texts.size())};
    RowErrors errors;
    const VectorPtr result = kernel->apply(arguments, texts.size(), errors);
    for (uint32_t row = 0; row < texts.size(); ++row) {
      ASSERT_EQ(result->at<uint8_t>(row) != 0, plainLike(texts[row], pattern))
          << joined(texts[row]) << " LIKE " << joined(pattern);
    }
  }
}

TEST_P(Kernels, SubstringSearchFindsTheFirstOccurrence) {
  for (int round = 0; round < 1000; ++round) {
    Characters nearlyUniform(round % 2 ? 2 : 40, "a");
    nearlyUniform[0] = "b";
    const std::string text = joined(randomCharacters(nearlyUniform, 300));
    const std::string needle = "a" + joined(randomCharacters(nearlyUniform, round % 3 ? 8 : 90));
    // Padding that would complete a match, if it were looked at.
    const std::string padded = text + std::string(kBufferPadding, 'a');
    const size_t from = below(text.size() + 1);
    ASSERT_EQ(findSubstring({padded.data(), text.size()}, needle, from), text.find(needle, from));
    const StringView views[] = {StringView(padded.data(), text.size()), {}, {}, {}, {}, {}, {}, {}, {}};
    uint32_t row = 0;
    const bool kept = selectMayContain({views, 1}, needle, &row) == 1;
    ASSERT_TRUE(kept || text.find(needle) == std::string::npos) << needle << " in " << text;
  }
}

// Nothing if it needs more than 127 bits.
std::optional<Int128> exactResult(Operator op, const Value& a, const Value& b, const Type& result) {
  if (Int128 product = 0; op == Operator::kMultiply) {
    return __builtin_mul_overflow(a.asInt128(), b.asInt128(), &product) ? std::nullopt
                                                                        : std::optional(product);
  }
  const auto scaled = [&](const Value& value) {
    return value.asInt128() * kPowersOfTen[result.scale() - value.type().scale()];
  };
  return op == Operator::kAdd ? scaled(a) + scaled(b) : scaled(a) - scaled(b);
}

TEST_P(Kernels, ArithmeticIsExactOrFailsTheRow) {
  const Type types[] = {Type::tinyint(),      Type::integer(),      Type::bigint(),      Type::decimal(9, 0),
                        Type::decimal(15, 2), Type::decimal(30, 4), Type::decimal(38, 9)};
  const Operator operators[] = {Operator::kAdd, Operator::kSubtract, Operator::kMultiply};
  for (int round = 0; round < 1000; ++round) {
    const Type operands[] = {types[below(std::size(types))], types[below(std::size(types))]};
    const ScalarFunctionPtr function = resolveOperator(operators[below(3)], operands);
    const auto rows = static_cast<uint32_t>(1 + below(20));
    const VectorPtr arguments[] = {randomIntegers(function->parameterTypes[0], rows, 1 + below(64)),
                                   randomIntegers(function->parameterTypes[1], rows, 1 + below(64))};
    RowErrors errors;
    const VectorPtr result = function->makeKernel()->apply(arguments, rows, errors);
    ASSERT_TRUE(function->canFail || errors.empty());
    for (uint32_t row = 0; row < rows; ++row) {
      const auto expected =
          exactResult(function->op, arguments[0]->valueAt(row), arguments[1]->valueAt(row), result->type());
      const bool fits = expected && isInRange(*expected, result->type());
      ASSERT_EQ(errors.at(row) == nullptr, fits) << "round " << round;
      ASSERT_TRUE(!fits || result->valueAt(row).asInt128() == *expected) << "round " << round;
    }
  }
}

TEST_P(Kernels, SmallLongDecimalsStayNarrow) {
  const Type operands[] = {Type::decimal(15, 2), Type::decimal(22, 2)};
  const VectorPtr arguments[] = {
      VectorPtr(Vector::flat(operands[0], 1, PodVector<int64_t>(1, 150).release())),
      Vector::constant(Value::ofInteger(operands[1], -4), 1)};
  RowErrors errors;
  const VectorPtr result =
      resolveOperator(Operator::kMultiply, operands)->makeKernel()->apply(arguments, 1, errors);
  ASSERT_TRUE(result->isNarrow());
  EXPECT_EQ(result->at<int64_t>(0), -600);
}

TEST_P(Kernels, DateFieldsAgreeWithTheStandardLibrary) {
  const Type date[] = {Type::date()};
  for (int round = 0; round < 200; ++round) {
    const VectorPtr arguments[] = {randomIntegers(Type::date(), 37, 15 + below(9))};
    const auto field = [&](std::string_view name) {
      RowErrors errors;
      return resolveScalar(name, date)->makeKernel()->apply(arguments, 37, errors);
    };
    const VectorPtr fields[] = {field("year"), field("month"), field("day")};
    for (uint32_t row = 0; row < 37; ++row) {
      const int64_t days = arguments[0]->at<int64_t>(row);
      const std::chrono::year_month_day expected{std::chrono::sys_days(std::chrono::days(days))};
      ASSERT_EQ(fields[0]->at<int64_t>(row), static_cast<int>(expected.year()));
      ASSERT_EQ(fields[1]->at<int64_t>(row), static_cast<unsigned>(expected.month()));
      ASSERT_EQ(fields[2]->at<int64_t>(row), static_cast<unsigned>(expected.day()));
      ASSERT_EQ(toDays(toCivil(days)), days);
    }
  }
}

}  // namespace
}  // namespace rubato
