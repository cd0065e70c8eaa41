"""What is read from a program's output, and the claims that it makes by its own conventions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from exactols.claims.file import Statement
from exactols.design.nodes import Label, Name
from exactols.regression.moments import INTERCEPT
from exactols.regression.results import Results

FIGURE = (
    r"(?:< ?)?(?:[-−]?(?:[0-9][0-9,]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|NaN|NA|nan|-?[Ii]nf)"
)

_UNCENTRED = {
    "r_squared": "r_squared_uncentered",
    "adj_r_squared": "1 - (1 - r_squared_uncentered)*n/df_resid",
    "ss_model": "yty - sse",
    "sst": "yty",
    "df_model": "rank",
    "f": "((yty - sse)/rank)/mse",
    "f_p": "f_tail(((yty - sse)/rank)/mse, rank, df_resid)",
}
_DROPPING_COLUMNS = {
    "coef": "coef_r[{0}]",
    "se": "se_r[{0}]",
    "t": "coef_r[{0}]/se_r[{0}]",
    "p": "t_tail(coef_r[{0}]/se_r[{0}], df_inference)",
}
_NORMAL = {
    "p": "normal_tail(t[{0}])",
    "ci_lower": "coef[{0}] - normal_quantile(level)*se[{0}]",
    "ci_upper": "coef[{0}] + normal_quantile(level)*se[{0}]",
}
_R_DIGITS = 4
_SOLUTIONS = {"R": _DROPPING_COLUMNS, "statsmodels": {"coef": "coef_min_norm[{0}]"}}


@dataclass
class Listing:
    program: str
    settings: dict[str, str] = field(default_factory=dict)
    """The formula, `cov`, `level` and so on, as far as the text shows them."""

    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    """The figures of each term, under the program's own name for it."""

    figures: list[Statement] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    centered: bool = True
    uses_normal: bool = False
    is_weighted: bool = False

    @property
    def rank(self) -> int | None:
        """statsmodels prints a row for each column, dependent or not, so its rows do not say."""
        if self.program == "statsmodels":
            return None
        return sum(row["coef"] != "NA" for row in self.rows.values())

    def with_own_references(self, fit: Results) -> str:
        """Return the formula, with the level that has no row as each category's reference.

        R orders levels by the locale or as it is told, which the data do not show.
        """
        formula, printed = fit.formula, set(map(_plain, self.rows))
        for factor, levels in fit.design.levels.items() if fit.has_rows else ():
            absent = [level for level in levels if _plain(f"{factor}[T.{level}]") not in printed]
            if len(absent) == 1 and absent[0] != levels[0]:
                alone = rf"(?<![\w.`])(?<!\w\(){re.escape(factor)}(?![\w.`(])"
                formula = f"relevel({factor}, ref={Label(absent[0]).text})".join(
                    re.split(alone, formula)
                )
        return formula

    def read_all(self, line: str, patterns: Mapping[str, list[str]]) -> None:
        """Claim each # of a pattern as one of its keys. Digits left over are listed as unread."""
        for pattern, keys in patterns.items():
            if found := re.search(pattern.replace("#", f"({FIGURE})(?![^\\s,)])"), line):
                self.figures += map(Statement, keys, found.groups())
                line = line[: found.start()] + line[found.end() :]
        if re.search("[0-9]", line):
            self.unread.append(f"`{' '.join(line.replace('`', '').split())}` was not read")

    def statements(self, fit: Results | None) -> Iterator[Statement]:
        """Yield the claims. Without a fit, the terms keep the program's names."""
        terms = {_plain(term): term for term in fit.terms} if fit else {}
        for label, figures in self.rows.items():
            term = terms.get(_plain(label)) if fit else label
            if term is None:
                self.unread.append(f"the row `{label}` matches no term of the formula")
            else:
                yield from self._of_term(term, figures, fit)
        conventions = _UNCENTRED if fit and fit.centered and not self.centered else {}
        for figure in dict.fromkeys(self.figures):
            if figure.id == "condition_number" and fit and fit.rank < len(fit.terms):
                self.unread.append("`condition_number` of a singular design is rounding error")
                continue
            key = re.sub(
                r"\w+",
                lambda name: f"({conventions[name[0]]})" if name[0] in conventions else name[0],
                figure.key or figure.id,
            )
            if fit and fit.has_rows and key.startswith("quantile") and fit.dropped.zero_weight:
                self.unread.append(f"`{figure.id}` counts the rows of weight 0")
                continue
            digits = _R_DIGITS if self.program == "R" and figure.id == "sigma" else None
            yield replace(figure, key=key, digits=digits)

    def _of_term(
        self, term: str, figures: dict[str, str], fit: Results | None
    ) -> Iterator[Statement]:
        is_free = bool(fit and fit.terms.index(term) in fit.coef.gaps)
        is_dropped = figures["coef"] == "NA"
        for name, text in figures.items():
            id = f"{name}[{term}]"
            template = _NORMAL.get(name) if self.uses_normal else None
            if (
                is_free
                and not is_dropped
                and not (template := _SOLUTIONS.get(self.program, {}).get(name))
            ):
                self.unread.append(f"`{id}` depends on how {self.program} treats dependent columns")
            else:
                label = Name(term).text if fit else term
                key = (template or name + "[{0}]").format(label)
                yield Statement(id, text, key, rounds_twice=self.program == "R" and name != "p")


def _plain(term: str) -> tuple[str, ...]:
    """Spell a term so that R's `gb`, statsmodels' `C(g)[T.b]` and our `g[T.b]` are the same."""
    text = re.sub(r"\s|`|\bnp\.", "", term).replace("**", "^")
    text = re.sub(r"\b(?:C|factor|as\.factor)\(([^(),]*)(?:,[^\[:]*)?\)", r"\1", text)
    parts = re.sub(r"\[T\.|[\[\]]", "", text).casefold().split(":")
    return tuple(sorted(part.removesuffix("true") for part in parts))


def formula_of(response: str, labels: list[str]) -> str:
    """Rebuild a formula from the names of the rows."""
    terms = dict.fromkeys(
        re.sub(r"\[[^\]]*\]", "", label) for label in labels if label != INTERCEPT
    )
    written = f"{response} ~ {' + '.join(['1' if INTERCEPT in labels else '0', *terms])}"
    return re.sub(r"\bnp\.", "", written)
