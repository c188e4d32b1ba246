#include <algorithm>
#include <numeric>

#include "expr/frame.h"
#include "expr/row_assembly.h"
#include "expr/row_bits.h"

namespace rubato {
namespace {

// A cheap term of AND or OR runs on all rows while at least one in this many is undecided.
constexpr uint32_t kMaxSpareWork = 4;
// Every branch of a blended CASE runs on all rows.
constexpr size_t kMaxBlendedBranches = 6;

// A bit for each row of a flat boolean vector that has this value, and so is not NULL.
PodVector<uint64_t> rowsThatAre(bool value, const Vector& flat) {
  PodVector<uint64_t> bits(wordsFor(flat.size()));
  testBytes(flat.values<uint8_t>(), flat.size(), bits.data());
  if (!value) invertBits(bits.data(), flat.size());
  assignNullBits(flat, false, bits.data());
  return bits;
}

PodVector<uint32_t> rowsOf(const PodVector<uint64_t>& bits, uint32_t size) {
  PodVector<uint32_t> rows(size);
  rows.resize(bitsToRows(bits.data(), size, rows.data()));
  return rows;
}

// Row i of the outcome is row rows[i] of the frame, or row i if `rows` is null.
void collectErrors(const Outcome& outcome, const uint32_t* rows, RowErrors& errors) {
  for (uint32_t i = 0; outcome.errors && i < outcome.errors->end(); ++i) {
    if (outcome.errors->at(i)) errors.add(rows ? rows[i] : i, outcome.errors->at(i));
  }
}

// AND or OR, a term at a time. A row is open until a term has the deciding value for it.
class Verdicts {
 public:
  Verdicts(bool deciding, uint32_t size) : deciding_(deciding), size_(size), open_(wordsFor(size), ~0ULL) {}

  PodVector<uint32_t> openRows() const { return rowsOf(open_, size_); }

  void add(const Outcome& term, const uint32_t* rows) {
    collectErrors(term, rows, errors_);
    const VectorPtr flat = nullWhereFailed(term);
    const PodVector<uint64_t> decided = rowsThatAre(deciding_, *flat);
    if (rows) {
      for (const uint32_t i : rowsOf(decided, flat->size())) {
        open_[rows[i] / kRowsPerWord] &= ~(uint64_t{1} << (rows[i] % kRowsPerWord));
      }
    } else {
      for (size_t word = 0; word < open_.size(); ++word) open_[word] &= ~decided[word];
    }
    if (flat->nulls()) addNulls(flat->nulls(), rows, flat->size());
  }

  Outcome finish() {
    if (deciding_) invertBits(open_.data(), size_);
    MutableVectorPtr out = booleansOf(open_.data(), size_);
    const uint8_t* values = out->values<uint8_t>();
    if (!nulls_.empty()) {
      std::transform(
          nulls_.begin(), nulls_.end(), values, nulls_.begin(),
          [deciding = deciding_](uint8_t null, uint8_t value) { return null & (value != deciding); });
      out->setNulls(nulls_.release());
    }
    RowErrors remaining;
    for (uint32_t row = 0; row < errors_.end(); ++row) {
      if (errors_.at(row) && values[row] != deciding_) remaining.add(row, errors_.at(row));
    }
    return {std::move(out), shareErrors(std::move(remaining))};
  }

 private:
  void addNulls(const uint8_t* flags, const uint32_t* rows, uint32_t count) {
    nulls_.resize(size_, 0);
    uint8_t* nulls = nulls_.data();
    if (rows) {
      for (uint32_t i = 0; i < count; ++i) nulls[rows[i]] |= flags[i];
    } else {
      std::transform(flags, flags + count, nulls, nulls, std::bit_or<>());
    }
  }

  bool deciding_;
  uint32_t size_;
  PodVector<uint64_t> open_;
  PodVector<uint8_t> nulls_;
  RowErrors errors_;
};

bool canBlend(const Node& node) {
  const Physical physical = node.expr->type.physical();
  return (physical == Physical::kInt64 || physical == Physical::kDouble) && node.arguments.size() > 1 &&
         node.arguments.size() / 2 <= kMaxBlendedBranches &&
         std::all_of(node.arguments.begin() + 1, node.arguments.end(),
                     [](const Node* argument) { return argument->cheap; });
}

void blendBranch(const PodVector<uint64_t>& chosen, const VectorPtr& result, Vector& out) {
  const uint32_t size = out.size();
  blend(chosen.data(), size, operandOf<uint64_t>(*result), out.mutableValues<uint64_t>());
  const BufferPtr resultNulls = nullsOfAny({&result, 1});
  if (!resultNulls && !out.nulls()) return;
  PodVector<uint64_t> nulls(chosen.size(), 0);
  if (resultNulls) testBytes(resultNulls->as<uint8_t>(), size, nulls.data());
  PodVector<uint64_t> earlier(chosen.size());
  testBytes(out.mutableNulls(), size, earlier.data());
  for (size_t i = 0; i < chosen.size(); ++i) nulls[i] = (nulls[i] & chosen[i]) | (earlier[i] & ~chosen[i]);
  bitsToBytes(nulls.data(), size, out.mutableNulls());
}

// Goes from the ELSE to the first branch, each overwriting the rows that its condition chooses.
Outcome blendCase(Node& node, Frame& frame) {
  MutableVectorPtr out = Vector::flat(node.expr->type, frame.size());
  const PodVector<uint64_t> all(wordsFor(frame.size()), ~0ULL);
  blendBranch(all, frame.evaluateDecoded(*node.arguments.back()).vector, *out);
  Outcome condition;
  for (size_t branch = node.arguments.size() / 2; branch-- > 0;) {
    condition = frame.evaluate(*node.arguments[2 * branch]);
    blendBranch(rowsThatAre(true, *flatten(condition.vector)),
                frame.evaluateDecoded(*node.arguments[2 * branch + 1]).vector, *out);
  }
  // Only the first condition can fail.
  return {std::move(out), condition.errors};
}

// A CASE, a branch at a time. A row is open until a branch takes it.
class Branches {
 public:
  explicit Branches(Frame& frame) : frame_(frame), open_(frame.size()) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  bool anyOpen() const { return !open_.empty(); }

  void addWhen(Node& condition, Node& result) {
    // The result is computed inside the condition's frame, where what they share is at hand.
    std::optional<Frame> narrowed;
    if (open_.size() < frame_.size()) narrowed.emplace(frame_, open_.first(open_.size()));
    Frame& frame = narrowed ? *narrowed : frame_;
    const Outcome tested = frame.evaluate(condition);
    collectErrors(tested, open_.data(), errors_);
    PodVector<uint64_t> bits = rowsThatAre(true, *nullWhereFailed(tested));
    PodVector<uint32_t> chosen = rowsOf(bits, frame.size());
    if (chosen.empty()) return;
    Outcome outcome = frame.evaluateOn(result, chosen.first(chosen.size()));
    addPiece(std::move(outcome), openAt(std::move(chosen)));
    invertBits(bits.data(), frame.size());
    open_ = openAt(rowsOf(bits, frame.size()));
  }

  Outcome finish(Node& otherwise, const Type& type) {
    if (anyOpen()) {
      Outcome outcome = frame_.evaluateOn(otherwise, open_.first(open_.size()));
      addPiece(std::move(outcome), std::move(open_));
    }
    return {pieces_.size() == 1 ? pieces_[0].vector : assemble(type, frame_.size(), pieces_),
            shareErrors(std::move(errors_))};
  }

 private:
  PodVector<uint32_t> openAt(PodVector<uint32_t> positions) const {
    if (open_.size() == frame_.size()) return positions;
    PodVector<uint32_t> rows(positions.size());
    gather(open_.data(), sizeof(uint32_t), positions.first(positions.size()), rows.data());
    return rows;
  }

  void addPiece(Outcome outcome, PodVector<uint32_t> rows) {
    collectErrors(outcome, rows.data(), errors_);
    pieces_.push_back({std::move(outcome.vector), std::move(rows)});
  }

  Frame& frame_;
  PodVector<uint32_t> open_;
  std::vector<Piece> pieces_;
  RowErrors errors_;
};

}  // namespace

Outcome computeLogical(Node& node, Frame& frame) {
  Verdicts verdicts(node.expr->is(ExprKind::kOr), frame.size());
  verdicts.add(frame.evaluate(*node.arguments[0]), nullptr);
  for (Node* term : std::span(node.arguments).subspan(1)) {
    const PodVector<uint32_t> open = verdicts.openRows();
    if (open.empty()) break;
    if (open.size() == frame.size() || (term->cheap && open.size() * kMaxSpareWork >= frame.size())) {
      verdicts.add(frame.evaluate(*term), nullptr);
    } else {
      verdicts.add(frame.evaluateOn(*term, open.first(open.size())), open.data());
    }
  }
  return verdicts.finish();
}

Outcome computeCase(Node& node, Frame& frame) {
  if (canBlend(node)) return blendCase(node, frame);
  Branches branches(frame);
  for (size_t i = 0; i + 1 < node.arguments.size() && branches.anyOpen(); i += 2) {
    branches.addWhen(*node.arguments[i], *node.arguments[i + 1]);
  }
  return branches.finish(*node.arguments.back(), node.expr->type);
}

}  // namespace rubato
