"""A reader for each program. Whatever holds a digit and is not understood is listed as unread."""

import re
from collections.abc import Callable
from fractions import Fraction

from exactols import limits
from exactols.claims.file import Statement
from exactols.claims.pasted.listing import FIGURE, Listing, formula_of
from exactols.design.nodes import Call
from exactols.design.syntax import parse_expression
from exactols.errors import DataError, FormulaError, LimitError
from exactols.regression.moments import INTERCEPT

_COLUMNS = ("coef", "se", "t", "p", "ci_lower", "ci_upper")
_CONSTANTS = {"(Intercept)", "const", "_cons", INTERCEPT}
_QUARTILES = {"Min": "0", "1Q": "1/4", "Median": "1/2", "3Q": "3/4", "Max": "1"}


def _row(listing: Listing, line: str, count: int, prefix: str = "") -> bool:
    """Read a name and `count` figures, if that is what the line holds."""
    words = re.sub(r"<\s+", "<", line).split()
    label, figures = " ".join(words[:-count]), words[-count:]
    if not label or not all(re.fullmatch(FIGURE, word) for word in figures):
        return False
    label = INTERCEPT if label in _CONSTANTS else f"{prefix}[{label}]" if prefix else label
    if label in listing.rows:
        raise DataError(f"The output has two rows for `{label}`. Paste one regression at a time.")
    listing.rows[label] = dict(zip(_COLUMNS, figures, strict=False))
    return True


_R = {
    r"Residual standard error:\s*# on # degrees": ["sigma", "df_resid"],
    r"Multiple R-squared:\s*#": ["r_squared"],
    r"Adjusted R-squared:\s*#": ["adj_r_squared"],
    r"F-statistic:\s*# on # and # DF": ["f", "df_model", "df_resid"],
    r"p-value:\s*#": ["f_p"],
}
_R_RESIDUALS = re.compile(r"Residuals: *\n([0-9 ]+)\n([-+.e0-9 ]+)\n(?= *Coeff)")
"""With few degrees of freedom, R lists the residuals under their row numbers."""


def _r(lines: list[str]) -> Listing:
    lines = [re.sub(r"(?<![\w.])[\w.]+\$(?=[^\W\d])", "", line) for line in lines]  # d$x is x.
    text = "\n".join(lines)
    listing = Listing("R", is_weighted="Weighted Residuals" in text)
    arguments = text.partition("lm(formula = ")[2]
    if call := re.match(r"(.*?)\) *\n *(?:Weighted )?(?:Resid|Coeff)", arguments, re.S):
        listing.settings |= _r_call(" ".join(call[1].split()))
        lines = text.replace(call[1], "").split("\n")
    residuals = "sqrt(row_weights)*residuals" if listing.is_weighted else "residuals"
    if listed := _R_RESIDUALS.search("\n".join(lines)):
        rows, figures = listed[1].split(), listed[2].split()
        if len(rows) == len(figures) and not listing.is_weighted:
            listing.figures += (
                Statement(f"residuals[{row}]", figure)
                for row, figure in zip(rows, figures, strict=True)
            )
            lines = "\n".join(lines).replace(listed[0], "").split("\n")
    previous: list[str] = []
    for line in lines:
        header, previous = previous, line.split()
        if header == list(_QUARTILES) and len(previous) == len(header):
            for (name, share), figure in zip(_QUARTILES.items(), previous, strict=True):
                key = f"quantile({residuals}, {share})"
                listing.figures.append(
                    Statement(f"residuals ({name})", figure, key, rounds_twice=True)
                )
        elif previous != list(_QUARTILES) and not line.lstrip().startswith(("Signif.", "Coeff")):
            is_named = re.search(r"[^\d\s.e+-]|^\s*e\s", line)  # Unlike a line of residuals.
            if not (is_named and _row(listing, line.rstrip("*. "), 4)):
                listing.read_all(line, _R)
    listing.centered = INTERCEPT in listing.rows
    return listing


def _r_call(arguments: str) -> dict[str, str]:
    response, _, rest = arguments.partition("~")
    try:
        call = parse_expression(f"lm({rest})")
    except FormulaError:
        return {}
    if not isinstance(call, Call) or not call.arguments:
        return {}
    settings = {"formula": f"{response.strip()} ~ {call.arguments[0].text}"}
    for argument in call.arguments[1:]:
        name, _, value = argument.text.partition("=")
        if name in ("weights", "subset"):
            settings[name] = value
    return settings


_STATSMODELS = {
    r"Adj\. R-squared(?: \(uncentered\))?": "adj_r_squared",
    r"R-squared(?: \(uncentered\))?": "r_squared",
    r"Prob \(F-statistic\)": "f_p",
    "F-statistic": "f",
    "Log-Likelihood": "log_likelihood",
    r"No\. Observations": "n",
    "Df Residuals": "df_resid",
    "Df Model": "df_model",
    "AIC": "aic_statsmodels",
    "BIC": "bic_statsmodels",
    "Durbin-Watson": "durbin_watson",
    r"Jarque-Bera \(JB\)": "jarque_bera",
    r"Prob\(JB\)": "jarque_bera_p",
    "Skew": "skewness",
    "Kurtosis": "kurtosis",
    r"Cond\. No\.": "condition_number",
}


def _statsmodels(lines: list[str]) -> Listing:
    listing = Listing("statsmodels")
    text = "\n".join(lines)
    listing.centered, listing.uses_normal = "(uncentered)" not in text, "P>|z|" in text
    listing.is_weighted = bool(re.search(r"Model:\s+WLS", text))
    for line in re.split(r"^\s*(?:Notes|Warnings):", text, flags=re.M)[0].split("\n"):
        if header := re.search(r"P>\|.\|\s+\[(0\.[0-9]{1,9})", line):
            listing.settings["level"] = str(1 - 2 * Fraction(header[1]))
        elif not _row(listing, line, len(_COLUMNS)):
            line = re.sub(r"(?:Date|Time):\s+(?:\S+ ){0,3}\S+", "", line)
            patterns = {rf"{label}:?\s+#": [key] for label, key in _STATSMODELS.items()}
            listing.read_all(
                re.sub(r"Dep\. Variable:.*(?=R-squared)|\bHC[0-3]\b", "", line), patterns
            )
    if response := re.search(r"Dep\. Variable:\s+(.*?)\s+R-squared", text):
        listing.settings["formula"] = formula_of(response[1], list(listing.rows))
    if kind := re.search(r"Covariance Type:\s+(?!nonrobust)(\S+)", text):
        lags = re.search(r"\(HAC\) using ([0-9]+) lags", text)
        listing.settings["cov"] = f"HAC:{lags[1]}" if lags else kind[1]
    return listing


_STATA = {
    r"Number of obs\s*=\s*#": ["n"],
    r"Prob > F\s*=\s*#": ["f_p"],
    r"F\(\s*#,\s*#\)\s*=\s*#": ["df_model", "df_inference", "f"],
    r"Adj R-squared\s*=\s*#": ["adj_r_squared"],
    r"R-squared\s*=\s*#": ["r_squared"],
    r"Root MSE\s*=\s*#": ["sigma"],
    r"Model \|\s*#\s+#\s+#": ["ss_model", "df_model", "ss_model/df_model"],
    r"Residual \|\s*#\s+#\s+#": ["sse", "df_resid", "mse"],
    r"Total \|\s*#\s+#\s+#": ["sst", "df_model + df_resid", "sst/(df_model + df_resid)"],
}


def _stata(lines: list[str]) -> Listing:
    listing = Listing("Stata", is_weighted=any("sum of wgt is" in line for line in lines))
    response = factor = ""
    for line in lines:
        label, bar, rest = (part.strip() for part in line.partition("|"))
        if header := re.search(r"P>\|t\|\s+\[([0-9.]+%)", line):
            response, listing.settings["level"] = label, header[1]
        elif (
            response and bar and not rest
        ):  # A category's name, or the blank line after its levels.
            factor = label
        elif (
            response
            and bar
            and _row(listing, f"{_stata_term(label)} {rest}", len(_COLUMNS), factor)
        ):
            continue
        elif robust := re.fullmatch(r"Robust(?: (HC[23]))?", rest):
            listing.settings.setdefault("cov", robust[1] or "HC1")
        elif clusters := re.search(r"adjusted for \S+ clusters in (\w+)", line):
            listing.settings["cov"] = f"cluster:{clusters[1]}"
        elif not re.match(r"\s*\.?\s*reg(?:ress)? ", line):
            listing.read_all(line, _STATA)
    listing.centered = INTERCEPT in listing.rows
    terms = [re.sub(r"^(\w+)\[.*", r"C(\1)", label) for label in listing.rows]
    listing.settings["formula"] = formula_of(response, terms)
    return listing


def _stata_term(label: str) -> str:
    """Write c.x#c.z as x:z, and c.x#c.x as I(x^2)."""
    names = [name.removeprefix("c.") for name in label.split("#")]
    return f"I({names[0]}^{len(names)})" if names[1:] and len(set(names)) == 1 else ":".join(names)


_READERS: dict[str, Callable[[list[str]], Listing]] = {
    r"Estimate\s+Std\. Error": _r,
    r"coef\s+std err": _statsmodels,
    r"\|\s+Coef(?:\.|ficient)\s+(?i:std\. err\.)": _stata,
}


def _plain(text: str) -> str:
    """Take out a terminal's colours, and make every kind of space an ordinary one."""
    return re.sub(r"[^\S\n]", " ", re.sub(r"\x1b\[[0-9;]*m", "", text))


def is_output(text: str) -> bool:
    return any(re.search(header, _plain(text)) for header in _READERS)


def read_output(text: str) -> Listing:
    text = _plain(text)
    lines = [
        re.sub(r"^\s*(?:##|#>)", "", line) for line in text.splitlines()
    ]  # As knitr marks them.
    if len(lines) > limits.OUTPUT_LINES or max(map(len, lines), default=0) > limits.OUTPUT_WIDTH:
        raise LimitError(
            f"Pasted output is limited to {limits.OUTPUT_LINES:,} lines of "
            f"{limits.OUTPUT_WIDTH:,} characters."
        )
    for header, reader in _READERS.items():
        if re.search(header, text) and (listing := reader([x for x in lines if x.strip()])).rows:
            return listing
    raise DataError(
        "No table of coefficients was found. Paste the text of R's summary(lm), a statsmodels "
        "summary or Stata's regress."
    )
