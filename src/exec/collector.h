#pragma once

#include "exec/layout.h"
#include "exec/operator.h"

namespace rubato {

// The end of a pipeline that keeps its rows.
class Collector : public BatchOperator {
 public:
  Collector(const Layout& layout, QueryContext& query);
  ~Collector() override;

  void push(size_t worker, Batch batch) override;
  // All rows as one batch, which holds on to nothing of the scans. Its flat columns are resident.
  Batch take();

 private:
  class Part;

  Layout layout_;
  QueryContext& query_;
  PerWorker<Part> parts_;
};

}  // namespace rubato
