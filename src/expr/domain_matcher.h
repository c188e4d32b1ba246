#pragma once

#include <memory>

#include "expr/domain.h"
#include "vector/vector.h"

namespace rubato {

// Finds the rows whose value lies in a domain, by the fastest means that the domain's shape allows: vector
// comparisons for a few ranges or strings, a hash set for many values, or else a binary search.
// One thread uses it at a time.
class DomainMatcher {
 public:
  explicit DomainMatcher(const Domain& domain);
  ~DomainMatcher();

  // A bit a row. The vector is not narrow.
  void match(const Vector& flat, uint64_t* bits);

  // Matches values, whatever their NULL flags say.
  class Method {
   public:
    virtual ~Method() = default;
    virtual void match(const Vector& flat, uint64_t* bits) = 0;
  };

 private:
  std::unique_ptr<Method> method_;
  bool inverted_ = false;
  bool hasNull_;
};

}  // namespace rubato
