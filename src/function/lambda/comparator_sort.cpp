// array_sort with a comparator. The sorts of all rows advance together, one comparison each for every call of
// the lambda.
#include <numeric>

#include "function/lambda/callable.h"
#include "function/nested/nested_vectors.h"
#include "function/registry.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

// Stretches of this many elements are sorted by insertion, and then merged.
constexpr uint32_t kStretch = 32;

// Whether `first` sorts before `second`.
struct Question {
  uint32_t first;
  uint32_t second;
};

// Binary insertion behind the leading run. Java sorts short lists by these very comparisons, so a comparator
// that is no total order, as most are once a NULL turns up, still gives Trino's answer.
class Insertion {
 public:
  Insertion(uint32_t owner, std::span<uint32_t> items) : owner_(owner), items_(items) {}

  uint32_t owner() const { return owner_; }
  bool done() const { return sorted_ == items_.size(); }
  Question question() const { return {items_[sorted_], items_[inRun_ ? sorted_ - 1 : (low_ + high_) / 2]}; }

  void answer(bool before) {
    if (inRun_) return extendRun(before);
    const uint32_t middle = (low_ + high_) / 2;
    high_ = before ? middle : high_;
    low_ = before ? low_ : middle + 1;
    if (low_ < high_) return;
    std::rotate(items_.begin() + low_, items_.begin() + sorted_, items_.begin() + sorted_ + 1);
    low_ = 0;
    high_ = ++sorted_;
  }

 private:
  void extendRun(bool before) {
    if (sorted_ == 1) descending_ = before;
    if (before == descending_ && ++sorted_ < items_.size()) return;
    if (descending_) std::reverse(items_.begin(), items_.begin() + sorted_);
    inRun_ = false;
    high_ = sorted_;
  }

  uint32_t owner_;
  std::span<uint32_t> items_;
  uint32_t sorted_ = 1;
  uint32_t low_ = 0;
  uint32_t high_ = 0;
  bool inRun_ = true;
  bool descending_ = false;
};

// Two sorted runs into one; stable.
class Merge {
 public:
  Merge(uint32_t owner, Rows left, Rows right, uint32_t* out)
      : owner_(owner), left_(left), right_(right), out_(out) {}

  uint32_t owner() const { return owner_; }
  bool done() const { return left_.empty() || right_.empty(); }
  Question question() const { return {right_.front(), left_.front()}; }

  void answer(bool before) {
    Rows& from = before ? right_ : left_;
    *out_++ = from.front();
    from = from.subspan(1);
    if (from.empty()) std::ranges::copy(before ? left_ : right_, out_);
  }

 private:
  uint32_t owner_;
  Rows left_;
  Rows right_;
  uint32_t* out_;
};

class ComparatorSort {
 public:
  explicit ComparatorSort(const LambdaCall& call)
      : call_(call), arrays_(packChildren(call.arguments[0])), order_(elements()->size()) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  VectorPtr run() && {
    sortStretches();
    for (size_t width = kStretch; mergeRuns(width);) width *= 2;
    return withChildren(arrays_, call_.resultType, {take(elements(), order_.first(order_.size()))});
  }

 private:
  const VectorPtr& elements() const { return arrays_->children()[0]; }

  void sortStretches() {
    std::vector<Insertion> tasks;
    for (uint32_t row = 0; row < call_.rows; ++row) {
      const auto [offset, size] = rangesOf(*arrays_)[row];
      for (size_t begin = 0; begin + 1 < size; begin += kStretch) {
        tasks.emplace_back(
            row, std::span(order_.data() + offset + begin, std::min<size_t>(kStretch, size - begin)));
      }
    }
    complete(std::move(tasks));
  }

  // False if no array is longer than `width`.
  bool mergeRuns(size_t width) {
    PodVector<uint32_t> runs(order_.size());
    std::ranges::copy(order_, runs.data());
    std::vector<Merge> tasks;
    for (uint32_t row = 0; row < call_.rows; ++row) {
      const auto [offset, size] = rangesOf(*arrays_)[row];
      for (size_t begin = 0; begin + width < size; begin += 2 * width) {
        const Rows both(runs.data() + offset + begin, std::min(2 * width, size - begin));
        tasks.emplace_back(row, both.first(width), both.subspan(width), order_.data() + offset + begin);
      }
    }
    if (tasks.empty()) return false;
    complete(std::move(tasks));
    return true;
  }

  template <typename Task>
  void complete(std::vector<Task> tasks) {
    PodVector<uint32_t> firsts(tasks.size());
    PodVector<uint32_t> seconds(tasks.size());
    while (!tasks.empty()) {
      const auto count = static_cast<uint32_t>(tasks.size());
      PodVector<uint32_t> owners(count);
      for (uint32_t i = 0; i < count; ++i) {
        const Question question = tasks[i].question();
        firsts[i] = question.first;
        seconds[i] = question.second;
        owners[i] = tasks[i].owner();
      }
      const VectorPtr signs = compare(firsts.first(count), seconds.first(count), owners.release());
      for (uint32_t i = 0; i < count; ++i) tasks[i].answer(signs->values<int64_t>()[i] < 0);
      std::erase_if(tasks, [&](const Task& task) { return task.done() || call_.errors.at(task.owner()); });
    }
  }

  VectorPtr compare(Rows firsts, Rows seconds, const BufferPtr& owners) const {
    static const auto kNoSign = std::make_shared<const Error>(
        ErrorCode::kInvalidFunctionArgument, "Lambda comparator must return either -1, 0, or 1");
    VectorPtr signs = call_.lambdas[0]->call({take(elements(), firsts), take(elements(), seconds)}, owners,
                                             firsts.size(), call_.errors);
    for (uint32_t i = 0; i < firsts.size(); ++i) {
      const int64_t sign = signs->values<int64_t>()[i];
      if (sign < -1 || sign > 1 || signs->isNull(i)) call_.errors.add(owners->as<uint32_t>()[i], kNoSign);
    }
    return signs;
  }

  const LambdaCall& call_;
  VectorPtr arrays_;
  // The elements of each array, in the order found so far.
  PodVector<uint32_t> order_;
};

VectorPtr sortByComparator(const LambdaCall& call) { return ComparatorSort(call).run(); }

}  // namespace

void registerComparatorSort(FunctionRegistry& registry) {
  registry.scalar(
      "array_sort",
      {"The elements in the order of a comparator, which gives -1, 0 or 1. Equal ones keep their order.",
       "array_sort(ARRAY[1, 3, 2], (x, y) -> sign(y - x))", "[3, 2, 1]"},
      {{"(array(T), function(T,T,integer)) -> array(T)", checkedWithLambdas<sortByComparator>}});
}

}  // namespace rubato
