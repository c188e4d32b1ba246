#pragma once

namespace rubato {

class QueryContext;

// The statement that this thread works for, or null. It lets code that waits on a network, far below
// anything that holds the statement, notice cancellation.
QueryContext* currentQuery();
// Throws USER_CANCELED if there is one and it was cancelled.
void checkCurrentQuery();

class CurrentQueryScope {
 public:
  explicit CurrentQueryScope(QueryContext* query);
  ~CurrentQueryScope();
  CurrentQueryScope(const CurrentQueryScope&) = delete;
  CurrentQueryScope& operator=(const CurrentQueryScope&) = delete;

 private:
  QueryContext* outer_;
};

}  // namespace rubato
