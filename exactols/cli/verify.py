"""exactols verify"""

import click

from exactols.certificates.verification import verify
from exactols.cli.options import NEGATIVE_VERDICT, format_option, print_document, print_json
from exactols.reports.document import Verbatim, bad, document, good, paragraph


@click.command("verify")
@click.argument("certificate")
@click.option("--data", metavar="DATA", help="Also check that the rows come from this file.")
@format_option("text", "json")
def command(certificate: str, data: str | None, format: str) -> None:
    """Check a certificate, and name the first claim that fails.

    The normal equations, the rank, the minimum and the unit scaling are checked from the rows, by
    a checker that shares no code with the solver. DATA may be - for standard input.

    \b
    Example:
      exactols fit "y ~ x + z" examples/fund.csv --certificate fund.json
      exactols verify fund.json --data examples/fund.csv
    """
    verdict = verify(certificate, data)
    if format == "json":
        print_json({"ok": bool(verdict), **vars(verdict)})
    else:
        findings, _, conclusion = str(verdict).rpartition("\n")
        styled = good(conclusion) if verdict else bad(conclusion)
        print_document(document(Verbatim(findings) if findings else None, paragraph(styled)))
    if not verdict:
        raise SystemExit(NEGATIVE_VERDICT)
