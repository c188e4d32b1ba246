#include "expr/expr.h"
#include "type/value_text.h"

namespace rubato {
namespace {

// How tightly a node holds its operands.
enum class Binding : uint8_t { kOr, kAnd, kNot, kPredicate, kSum, kProduct, kSign, kAtom };

Binding bindingOf(Operator op) {
  switch (op) {
    case Operator::kAdd:
    case Operator::kSubtract:
      return Binding::kSum;
    case Operator::kMultiply:
    case Operator::kDivide:
    case Operator::kModulus:
      return Binding::kProduct;
    case Operator::kNegate:
      return Binding::kSign;
    case Operator::kLike:
      return Binding::kPredicate;
    default:
      return Binding::kAtom;
  }
}

Binding bindingOf(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kOr:
      return Binding::kOr;
    case ExprKind::kAnd:
      return Binding::kAnd;
    case ExprKind::kNot:
      return Binding::kNot;
    case ExprKind::kCompare:
    case ExprKind::kIsNull:
    case ExprKind::kIn:
      return Binding::kPredicate;
    case ExprKind::kCall:
      return bindingOf(expr.function->op);
    default:
      return Binding::kAtom;
  }
}

std::string_view symbolOf(Comparison comparison) {
  constexpr std::string_view kSymbols[] = {" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM "};
  return kSymbols[static_cast<size_t>(comparison)];
}

class Printer {
 public:
  explicit Printer(FunctionRef<std::string(ColumnId)> nameOf, int depth = 0)
      : nameOf_(nameOf), depth_(depth) {}

  std::string textOf(const Expr& expr) && {
    print(expr);
    return std::move(out_);
  }

 private:
  using Arguments = std::span<const ExprPtr>;

  void print(const Expr& expr) {
    const Arguments arguments = expr.arguments;
    switch (expr.kind) {
      case ExprKind::kColumn:
        return write(nameOf_(expr.column));
      case ExprKind::kLiteral:
        return write(toSqlLiteral(expr.value));
      case ExprKind::kCall:
        return printCall(expr);
      case ExprKind::kCompare:
        return printOperands(expr, arguments, symbolOf(expr.comparison));
      case ExprKind::kAnd:
        return printOperands(expr, arguments, " AND ");
      case ExprKind::kOr:
        return printOperands(expr, arguments, " OR ");
      case ExprKind::kNot:
        write("NOT ");
        return printWrapped(*arguments[0], bindingOf(*arguments[0]) != Binding::kAtom);
      case ExprKind::kIsNull:
        printOperands(expr, arguments, "");
        return write(" IS NULL");
      case ExprKind::kIn:
        printOperands(expr, arguments.first(1), "");
        return printList(" IN ", arguments.subspan(1));
      case ExprKind::kCase:
        return printCase(arguments);
      case ExprKind::kCoalesce:
        return printList("COALESCE", arguments);
      case ExprKind::kTry:
        return printList("TRY", arguments);
      case ExprKind::kInKeySet:
        return printList("runtime_filter", arguments);
    }
  }

  // Parameters have no names left, and are shown by depth and position: $1_2.
  void printLambdaCall(const Expr& call) {
    const Lambda& first = call.lambdas.front();
    const size_t own = call.arguments.size() - (first.layout.size() - first.arity);
    printList(call.function->name, Arguments(call.arguments).first(own));
    out_.pop_back();
    for (const Lambda& lambda : call.lambdas) {
      const auto nameOf = [&](ColumnId id) {
        if (id < lambda.arity) return fmt::format("${}_{}", depth_ + 1, id + 1);
        const Expr& captured = *call.arguments[own + id - lambda.arity];
        const std::string text = Printer(nameOf_, depth_).textOf(captured);
        return bindingOf(captured) == Binding::kAtom ? text : "(" + text + ")";
      };
      for (ColumnId id = 0; id < lambda.arity; ++id) write((id == 0 ? ", (" : ", ") + nameOf(id));
      write(") -> " + Printer(nameOf, depth_ + 1).textOf(*lambda.body));
    }
    write(")");
  }

  void printCall(const Expr& expr) {
    if (!expr.lambdas.empty()) return printLambdaCall(expr);
    const Arguments arguments = expr.arguments;
    switch (expr.function->op) {
      case Operator::kNone:
        return printList(expr.function->name, arguments);
      case Operator::kArray:
        return printList("ARRAY", arguments, "[]");
      case Operator::kSubscript:
        printOperands(expr, arguments.first(1), "");
        return printList("", arguments.subspan(1), "[]");
      case Operator::kField:
        printOperands(expr, arguments, "");
        return write(expr.function->name);
      case Operator::kCast:
        write("CAST(");
        print(*arguments[0]);
        return write(" AS " + expr.type.toString() + ")");
      case Operator::kNegate:
        write("-");
        return printWrapped(*arguments[0], !arguments[0]->is(ExprKind::kColumn));
      case Operator::kLike:
        printOperands(expr, arguments.first(2), " LIKE ");
        if (arguments.size() > 2) write(" ESCAPE ");
        return printOperands(expr, arguments.subspan(2), "");
      default:
        return printOperands(expr, arguments, " " + expr.function->name + " ");
    }
  }

  void printCase(Arguments arguments) {
    write("CASE");
    for (size_t i = 0; i < arguments.size(); ++i) {
      write(i + 1 == arguments.size() ? " ELSE " : i % 2 == 0 ? " WHEN " : " THEN ");
      print(*arguments[i]);
    }
    write(" END");
  }

  void printOperands(const Expr& parent, Arguments operands, std::string_view separator) {
    const Binding outer = bindingOf(parent);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (i > 0) write(separator);
      const Binding inner = bindingOf(*operands[i]);
      const bool chainsLeft = i == 0 && outer != Binding::kPredicate;
      // An AND inside an OR needs no parentheses, but reads better with them.
      printWrapped(*operands[i], inner < outer || (inner == outer && !chainsLeft) || inner == Binding::kAnd);
    }
  }

  void printWrapped(const Expr& expr, bool parenthesized) {
    if (parenthesized) write("(");
    print(expr);
    if (parenthesized) write(")");
  }

  void printList(std::string_view before, Arguments items, std::string_view brackets = "()") {
    write(before);
    write(brackets.substr(0, 1));
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) write(", ");
      print(*items[i]);
    }
    write(brackets.substr(1));
  }

  void write(std::string_view text) { out_ += text; }

  FunctionRef<std::string(ColumnId)> nameOf_;
  // How many lambdas enclose the expression.
  int depth_;
  std::string out_;
};

}  // namespace

std::string toString(const Expr& expr, FunctionRef<std::string(ColumnId)> nameOf) {
  return Printer(nameOf).textOf(expr);
}

}  // namespace rubato
