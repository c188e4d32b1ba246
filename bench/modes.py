"""Rubato against itself: sets of session properties to time side by side."""

type Properties = dict[str, str]

NO_FILTERS = {"enable_dynamic_filtering": "false"}
NO_REPLANNING = {"adaptive_execution_enabled": "false"}
STUDIES = ("parts", "errors", "adaptation", "subfields")


def modes(study: str, seed: int) -> dict[str, Properties]:
    errors = {"estimate_error_seed": str(seed)}
    return {
        # What each part of the optimizer is worth. The run that warms up fills the history.
        "parts": {
            "no rules": {"optional_rules_enabled": "false"},
            "no costs": {"join_reordering_strategy": "ELIMINATE_CROSS_JOINS"},
            "no filters": NO_FILTERS,
            "no re-planning": NO_REPLANNING,
            "history": {"learning_enabled": "true"},
        },
        # What wrong estimates cost, and how much of that re-planning wins back.
        "errors": {
            "errors": errors,
            "no filters": NO_FILTERS,
            "that, errors": NO_FILTERS | errors,
            "nor re-planning": NO_FILTERS | NO_REPLANNING,
            "those, errors": NO_FILTERS | NO_REPLANNING | errors,
        },
        "adaptation": {"no re-planning": NO_REPLANNING},
        "subfields": {"no subfields": {"pushdown_subfields_enabled": "false"}},
    }[study]
