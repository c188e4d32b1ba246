"""Typed SQL as a tree, and how to make a failing one smaller."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

RELATION = "relation"


@dataclass(frozen=True)
class Term:
    """`template` has a {0}, {1}... for each child. A term without children is plain text."""

    type: str
    template: str
    children: tuple["Term", ...] = ()
    is_literal: bool = False

    def sql(self) -> str:
        return self.template.format(*(c.sql() for c in self.children)) if self.children else self.template

    def descendants(self) -> Iterator["Term"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def with_literals(self, substitute: Callable[["Term"], "Term"]) -> "Term":
        if self.is_literal:
            return substitute(self)
        return replace(self, children=tuple(child.with_literals(substitute) for child in self.children))


def _smaller(term: Term) -> Iterator[Term]:
    """Each way to put a part of a term in the place of a larger part of its type."""
    yield from (part for part in term.descendants() if part.type == term.type)
    if term.children and term.type == "boolean":
        yield Term("boolean", "true")
    for index, child in enumerate(term.children):
        for simpler in _smaller(child):
            yield replace(term, children=(*term.children[:index], simpler, *term.children[index + 1 :]))


def shrink(term: Term, fails: Callable[[Term], bool], attempts: int = 60) -> Term:
    while attempts > 0:
        for candidate in _smaller(term):
            attempts -= 1
            if fails(candidate):
                term = candidate
                break
            if attempts == 0:
                break
        else:
            break
    return term
