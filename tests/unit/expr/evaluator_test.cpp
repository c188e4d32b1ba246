#include "expr/evaluator.h"

#include <gtest/gtest.h>

#include "random_expr.h"
#include "vector/vector_builder.h"

namespace rubato {
namespace {

void expectPlainResults(RandomExprs& random, const ExprPtr& expr) {
  Evaluator evaluator({&expr, 1}, RandomExprs::layout());
  for (int batches = 0; batches < 3; ++batches) {
    std::vector<Row> rows;
    RowErrors errors;
    const VectorPtr result =
        evaluator.evaluateDeferringErrors(random.batch(1 + random.below(80), rows), errors);
    ASSERT_EQ(result->size(), rows.size());
    for (uint32_t row = 0; row < rows.size(); ++row) {
      const std::optional<Value> expected = evaluatePlainly(*expr, rows[row]);
      ASSERT_EQ(errors.at(row) == nullptr, expected.has_value()) << describe(*expr);
      ASSERT_TRUE(!expected || result->valueAt(row) == *expected) << describe(*expr);
    }
  }
}

TEST(Evaluator, AgreesWithPlainEvaluationOnValuesAndErrors) {
  RandomExprs random(4);
  forEachTarget([&] {
    for (int round = 0; round < 150 && !HasFailure(); ++round) {
      const Type& type = RandomExprs::layout()[random.below(round % 2 ? 4 : 10)].type;
      expectPlainResults(random, random.expression(type, 3));
    }
  });
}

// A nested value of numbers, in which -1 stands for NULL.
Value nested(const Type& type, std::initializer_list<int64_t> numbers) {
  std::vector<Value> parts;
  for (const int64_t number : numbers) {
    parts.push_back(number < 0 ? Value::null(Type::bigint()) : Value::bigint(number));
  }
  return Value::ofChildren(type, std::move(parts));
}

TEST(Evaluator, NullPartsOfNestedValuesMatterOnlyWhereNothingElseDecides) {
  const auto compare = [](const Value& a, Comparison comparison, const Value& b) {
    return describe(*makeLiteral(evaluateConstant(makeCompare(comparison, makeLiteral(a), makeLiteral(b)))));
  };
  const std::string yes = describe(*makeLiteral(Value::boolean(true)));
  const std::string no = describe(*makeLiteral(Value::boolean(false)));
  const std::string null = describe(*makeLiteral(Value::null(Type::boolean())));
  const Type array = Type::array(Type::bigint());
  for (const Type& type : {array, Type::row({Type::bigint(), Type::bigint()}, {"", ""})}) {
    const Value open = nested(type, {1, -1});
    EXPECT_EQ(compare(open, Comparison::kEqual, nested(type, {1, 2})), null);
    EXPECT_EQ(compare(open, Comparison::kNotEqual, nested(type, {2, 2})), yes);
    EXPECT_EQ(compare(open, Comparison::kDistinct, open), no);
    EXPECT_EQ(compare(open, Comparison::kLess, nested(type, {2, 2})), yes);
    EXPECT_THROW(compare(open, Comparison::kLess, nested(type, {1, 2})), Error);
  }
  EXPECT_EQ(compare(nested(array, {1, 2}), Comparison::kGreater, nested(array, {1})), yes);
  const Type map = Type::map(Type::bigint(), Type::bigint());
  EXPECT_EQ(compare(nested(map, {1, 5, 2, 6}), Comparison::kEqual, nested(map, {2, 6, 1, 5})), yes);
  EXPECT_EQ(compare(nested(map, {1, 5, 2, 6}), Comparison::kEqual, nested(map, {2, 5, 1, 6})), no);
}

// The identity, counting the rows that it is computed for.
class CountingKernel final : public ScalarKernel {
 public:
  explicit CountingKernel(uint32_t& rows) : rows_(rows) {}

  VectorPtr apply(std::span<const VectorPtr> arguments, uint32_t rows, RowErrors& /*errors*/) override {
    rows_ += rows;
    return arguments[0];
  }

 private:
  uint32_t& rows_;
};

class EvaluatorWork : public testing::Test {
 protected:
  ExprPtr counted() {
    ScalarFunction function{.name = "counted", .parameterTypes = {column.type}, .resultType = column.type};
    function.makeKernel = [this] { return std::make_unique<CountingKernel>(computed); };
    return makeCall(std::make_shared<ScalarFunction>(function), {makeColumn(column)});
  }

  static VectorPtr numbers(uint32_t count) {
    VectorBuilder builder(Type::bigint());
    for (uint32_t i = 0; i < count; ++i) builder.append(Value::bigint(i));
    return builder.finish();
  }

  void evaluateTenBatchesOver(const VectorPtr& base) {
    Evaluator evaluator(std::vector{counted()}, {&column, 1});
    const VectorPtr codes = Vector::dictionary(base, PodVector<uint32_t>(100, 3).release(), 100);
    for (int i = 0; i < 10; ++i) EXPECT_EQ(evaluator.evaluate(Batch({codes}, 100))[0]->at<int64_t>(99), 3);
  }

  const Column column{0, Type::bigint()};
  uint32_t computed = 0;
};

TEST_F(EvaluatorWork, ACommonSubexpressionIsComputedOnce) {
  Evaluator(std::vector{counted(), makeIsNull(counted())}, {&column, 1}).evaluate(Batch({numbers(100)}, 100));
  EXPECT_EQ(computed, 100U);
}

TEST_F(EvaluatorWork, ABranchIsComputedForItsRowsOnly) {
  const ExprPtr few = makeCompare(Comparison::kLess, makeColumn(column), makeLiteral(Value::bigint(7)));
  Evaluator(std::vector{makeCase({few, counted(), makeColumn(column)})}, {&column, 1})
      .evaluate(Batch({numbers(100)}, 100));
  EXPECT_EQ(computed, 7U);
}

TEST_F(EvaluatorWork, ALaterArgumentOfCoalesceIsComputedOnce) {
  const ExprPtr number = makeColumn(column);
  const ExprPtr few = makeCompare(Comparison::kLess, number, makeLiteral(Value::bigint(7)));
  const ExprPtr nullIfFew = makeCase({few, makeLiteral(Value::null(column.type)), number});
  Evaluator(std::vector{makeCoalesce({nullIfFew, counted(), number})}, {&column, 1})
      .evaluate(Batch({numbers(100)}, 100));
  EXPECT_EQ(computed, 7U);
}

TEST_F(EvaluatorWork, ASmallDictionaryIsComputedOnce) {
  evaluateTenBatchesOver(numbers(20));
  EXPECT_EQ(computed, 20U);
}

TEST_F(EvaluatorWork, ALargeDictionaryIsComputedForTheRowsSeen) {
  evaluateTenBatchesOver(numbers(10'000));
  EXPECT_EQ(computed, 1000U);
}

}  // namespace
}  // namespace rubato
