#include "expr/domain.h"

#include <gtest/gtest.h>

#include "random_expr.h"

namespace rubato {
namespace {

bool holds(const Domain& domain, const Value& value) {
  return domain.contains(Domain::ofValues(domain.type(), {&value, 1}));
}

Domain domainOf(const ExprPtr& predicate, const Column& column) {
  const std::vector<ColumnDomain> found = domainsOf(predicate);
  return found.empty() ? Domain::all(column.type) : found[0].domain;
}

TEST(Domain, IsExactlyWhereAPredicateOnOneColumnIsTrue) {
  RandomExprs random(1);
  for (int round = 0; round < 1000; ++round) {
    const Column& column = RandomExprs::layout()[round % RandomExprs::layout().size()];
    const ExprPtr predicate = random.predicateOn(column, 3);
    for (const ColumnDomain& found : domainsOf(predicate)) ASSERT_TRUE(found.exact);
    const Domain domain = domainOf(predicate, column);
    for (int i = 0; i < 20; ++i) {
      const Row row = random.row();
      ASSERT_EQ(holds(domain, row[column.id]), isTrue(evaluatePlainly(*predicate, row)))
          << describe(*predicate);
    }
  }
}

TEST(Domain, HoldsEveryRowThatAnyPredicateKeeps) {
  RandomExprs random(2);
  for (int round = 0; round < 1000; ++round) {
    const ExprPtr predicate = random.expression(Type::boolean(), 3);
    for (const ColumnDomain& found : domainsOf(predicate)) {
      for (int i = 0; i < 10; ++i) {
        const Row row = random.row();
        const bool kept = isTrue(evaluatePlainly(*predicate, row));
        if (!kept && !found.exact) continue;
        ASSERT_EQ(holds(found.domain, row[found.column.id]), kept) << describe(*predicate);
      }
    }
  }
}

TEST(Domain, SetOperationsAgreeWithMembership) {
  RandomExprs random(3);
  for (int round = 0; round < 500; ++round) {
    const Column& column = RandomExprs::layout()[round % RandomExprs::layout().size()];
    const Domain a = domainOf(random.predicateOn(column, 2), column);
    const Domain b = domainOf(random.predicateOn(column, 2), column);
    const Domain both = a.intersect(b);
    const Domain either = a.unite(b);
    const Domain outside = a.complement();
    ASSERT_EQ(a.overlaps(b), !both.isNone());
    ASSERT_EQ(a.contains(b), !outside.overlaps(b));
    ASSERT_TRUE(a.unite(outside).isAll());
    for (int i = 0; i < 20; ++i) {
      const Value value = random.row()[column.id];
      ASSERT_EQ(holds(both, value), holds(a, value) && holds(b, value));
      ASSERT_EQ(holds(either, value), holds(a, value) || holds(b, value));
      ASSERT_NE(holds(outside, value), holds(a, value));
    }
  }
}

}  // namespace
}  // namespace rubato
