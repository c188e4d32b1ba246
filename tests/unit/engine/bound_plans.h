#pragma once

#include "engine/statement_context.h"
#include "optimizer/normalize.h"
#include "sql/parser.h"

namespace rubato {

// Binds queries on tpch.tiny.
class BoundPlans final : ResultSink {
 public:
  explicit BoundPlans(Engine& engine)
      : query_(engine.newQuery()), context(engine, session_, *query_, *this, report_) {}

  PlanPtr normalized(const std::string& sql) {
    const ast::Statement statement = parseStatement(sql);
    return normalizedPlan(bindQuery(*std::get<ast::QueryPtr>(statement.node), context.binding).plan,
                          context.ids);
  }

 private:
  static Session tinySession() {
    Session session;
    session.moveTo("tpch", "tiny");
    return session;
  }

  void begin(const std::vector<ColumnSchema>& /*columns*/) override {}
  void append(const Batch& /*batch*/) override {}

  Session session_ = tinySession();
  std::unique_ptr<QueryContext> query_;
  StatementReport report_;

 public:
  StatementContext context;
};

}  // namespace rubato
