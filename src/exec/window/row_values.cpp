// The window functions that give the value of another row.
#include "exec/window/window_column.h"
#include "vector/vector_builder.h"
#include "vector/vector_ops.h"

namespace rubato {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;

// The rows that a call counts: all, or with IGNORE NULLS those that have a value.
class CountedRows {
 public:
  CountedRows(const WindowCall& call, SortedWindowRows& rows) {
    if (!call.ignoreNulls || !rows.inputValues(call.arguments[0])->mayHaveNulls()) return;
    const VectorPtr values = rows.values(call.arguments[0]);
    marks_ = std::make_shared<RowMarks>(rows.size(), rows.query(),
                                        [&](uint32_t begin, uint32_t count, uint8_t* flags) {
                                          for (uint32_t i = 0; i < count; ++i)
                                            flags[i] = !values->isNull(begin + i);
                                        });
  }

  // Both count from 1, and give kNoRow if the range has too few.
  uint32_t fromStart(FrameRange range, int64_t nth) const {
    const FrameRange counted = numbersIn(range);
    return nth <= counted.size() ? rowOf(counted.begin + nth - 1) : kNoRow;
  }
  uint32_t fromEnd(FrameRange range, int64_t nth) const {
    const FrameRange counted = numbersIn(range);
    return nth <= counted.size() ? rowOf(counted.end - nth) : kNoRow;
  }

 private:
  FrameRange numbersIn(FrameRange range) const {
    return marks_ ? FrameRange{marks_->before(range.begin), marks_->before(range.end)} : range;
  }
  uint32_t rowOf(uint32_t number) const { return marks_ ? marks_->rowOf(number) : number; }

  std::shared_ptr<const RowMarks> marks_;
};

VectorPtr offsetsOf(const WindowCall& call, SortedWindowRows& rows) {
  return rows.values(call.arguments.size() > 1 ? call.arguments[1] : makeLiteral(Value::bigint(1)));
}

int64_t offsetAt(const Vector& offsets, uint32_t row, int64_t least) {
  const int64_t offset = offsets.at<int64_t>(row);
  if (offset < least) fail(ErrorCode::kInvalidFunctionArgument, "Offset must be at least {}", least);
  return offset;
}

// The values at `sources`, which stand for the rows from `begin` on. kNoRow gives the row's default, or NULL.
VectorPtr fetch(const VectorPtr& values, const VectorPtr& defaults, uint32_t begin,
                std::span<uint32_t> sources) {
  PodVector<uint32_t> found(sources.size());
  PodVector<uint32_t> defaulted;
  uint32_t foundCount = 0;
  for (const uint32_t source : sources) {
    found[foundCount] = source;
    foundCount += source != kNoRow;
  }
  if (foundCount == sources.size()) return take(values, sources);

  // The values found, then one NULL, then the defaults.
  for (uint32_t i = 0, next = 0; i < sources.size(); ++i) {
    if (sources[i] == kNoRow && defaults) {
      defaulted.push_back(begin + i);
      sources[i] = foundCount + defaulted.size();
    } else {
      sources[i] = sources[i] != kNoRow ? next++ : foundCount;
    }
  }
  VectorBuilder parts(values->type());
  parts.append(*values, found.first(foundCount));
  parts.appendNulls(1);
  if (!defaulted.empty()) parts.append(*defaults, defaulted.first(defaulted.size()));
  return take(parts.finish(), sources);
}

template <typename SourceOf>
WindowColumn valuesAt(const WindowCall& call, SortedWindowRows& rows, const SourceOf& sourceOf) {
  const VectorPtr values = rows.values(call.arguments[0]);
  const VectorPtr defaults = call.arguments.size() > 2 ? rows.values(call.arguments[2]) : nullptr;
  return [=](size_t /*worker*/, uint32_t begin, uint32_t count) {
    PodVector<uint32_t> sources(count);
    for (uint32_t i = 0; i < count; ++i) sources[i] = sourceOf(begin + i);
    return fetch(values, defaults, begin, sources);
  };
}

}  // namespace

WindowColumn makeNeighborColumn(const WindowCall& call, SortedWindowRows& rows) {
  const RowMarks& partitions = rows.partitions();
  const CountedRows counted(call, rows);
  const VectorPtr offsets = offsetsOf(call, rows);
  const bool back = call.function.kind == WindowKind::kLag;
  return valuesAt(call, rows, [=, &partitions](uint32_t row) {
    if (offsets->isNull(row)) fail(ErrorCode::kInvalidFunctionArgument, "Offset must not be null");
    const int64_t offset = offsetAt(*offsets, row, 0);
    if (offset == 0) return row;
    return back ? counted.fromEnd({partitions.runBegin(row), row}, offset)
                : counted.fromStart({row + 1, partitions.runEnd(row)}, offset);
  });
}

WindowColumn makeFrameValueColumn(const WindowCall& call, SortedWindowRows& rows, const RowFrames& frames) {
  const CountedRows counted(call, rows);
  const VectorPtr offsets = offsetsOf(call, rows);
  const bool last = call.function.kind == WindowKind::kLastValue;
  return valuesAt(call, rows, [=, &frames](uint32_t row) {
    const FrameRange frame = frames.ranges[row];
    if (frame.size() == 0 || offsets->isNull(row)) return kNoRow;
    return last ? counted.fromEnd(frame, 1) : counted.fromStart(frame, offsetAt(*offsets, row, 1));
  });
}

}  // namespace rubato
