"""Work that has no target, beside statsmodels on the same model where it can do it."""

import json
from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import polars as pl
import statsmodels.formula.api as smf
from harness import (
    RNG,
    Result,
    arrays,
    best,
    command,
    frame,
    run,
    statsmodels_summary,
    whole_processes,
    write_csv,
)

import exactols

PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "exactols", *sys.argv[1:]], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def summaries(work, formula, data, ours=None, peer_options=None, **options):
    given = data if ours is None else ours
    seconds = best(lambda: str(exactols.fit(formula, given, **options)), 3)
    peer = best(lambda: statsmodels_summary(formula, data, **peer_options or {}), 3)
    return Result(work, seconds, "statsmodels", peer)


def frames(_):
    yield summaries("pandas, 20 × 3", *frame(20, 3)[::-1])
    data, formula = frame(1_000_000, 20)
    yield summaries("pandas, 1,000,000 × 20", formula, data)
    yield summaries("polars, the same", formula, data, pl.from_pandas(data))
    yield summaries("Dask, 8 partitions", formula, data, dd.from_pandas(data, npartitions=8))
    data.loc[RNG.integers(len(data)), "x3"] = 1e-300
    yield summaries("pandas, one cell of 1e-300", formula, data)


def lists_of_fractions(_):
    data, formula = frame(100_000, 10)
    exact = {name: [Fraction(str(value)) for value in data[name]] for name in data}
    yield summaries("lists of `Fraction`, 100,000 × 10", formula, data, exact)


def files(folder):
    data, formula = frame(1_000_000, 20)
    data.to_parquet(folder / "data.parquet")
    yield whole_processes("Parquet, 1,000,000 × 20", formula, folder / "data.parquet")
    data[:10_000].to_excel(folder / "data.xlsx", index=False)
    yield whole_processes("xlsx, 10,000 × 20", formula, folder / "data.xlsx")


def shapes(_):
    data, formula = frame(100_000, 6)
    yield summaries("interactions, 100,000 × 26", f"y ~ ({formula[4:]})^3", data)
    powers = " + ".join(f"I(x1^{k})" for k in range(1, 11))
    yield summaries("degree 10, 100,000 rows", f"y ~ {powers}", data)
    data["g"] = [f"level {code}" for code in RNG.integers(200, size=len(data))]
    yield summaries("200 levels, 100,000 rows", "y ~ x1 + g", data)
    yield summaries("500 columns, 10,000 rows", *frame(10_000, 500)[::-1])
    data, formula = frame(100_000, 50)
    data["total"] = (data["x1"] + data["x2"]).round(4)
    yield summaries("singular, 100,000 × 51", formula + " + total", data)


def robust_errors(_):
    data, formula = frame(100_000, 10)
    data["g"] = RNG.integers(1_000, size=len(data))
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": data["g"]}}
    yield summaries("1,000 clusters, 100,000 × 10", formula, data, None, clustered, cov="cluster:g")
    hac = {"cov_type": "HAC", "cov_kwds": {"maxlags": 8}}
    yield summaries("HAC:8, 100,000 × 10", formula, data, None, hac, cov="HAC:8")


def row_diagnostics(_):
    data, formula = frame(100_000, 10)

    def ours():
        fit = exactols.fit(formula, data)
        return [v.decimals() for v in (fit.residuals, fit.leverage, fit.cooks_distance)]

    def peer():
        found = smf.ols(formula, data).fit().get_influence()
        vectors = found.resid, found.hat_matrix_diag, found.cooks_distance[0]
        return [[f"{value:.6g}" for value in vector] for vector in vectors]

    work = "residuals, leverage and Cook's distance as text, 100,000 × 10"
    yield Result(work, best(ours, 3), "statsmodels", best(peer, 3))
    seconds = best(lambda: np.asarray(exactols.fit(formula, data).residuals, float), 3)
    peer_seconds = best(lambda: smf.ols(formula, data).fit().resid, 3)
    yield Result("residuals as the nearest doubles", seconds, "statsmodels", peer_seconds)


def outputs(folder):
    data, formula = frame(10_000, 10)
    path = write_csv(data, folder / "data.csv")
    seconds = best(lambda: json.loads(command("fit", formula, path, "--rows", "--format", "json")))
    yield Result("`fit --rows --format json`, 10,000 × 10", seconds)
    seconds = best(lambda: command("key", formula, path, "-o", folder / "key.pdf"))
    yield Result("`key` as PDF, 10,000 × 10", seconds)


def certificates(folder):
    for rows, columns in ((1_000_000, 5), (1_000, 200)):
        fit, path = exactols.lstsq(*arrays(rows, columns)), folder / "certificate.json"
        size = f"{rows:,} × {columns}"
        yield Result(f"certificate, {size}", best(lambda f=fit, p=path: f.certificate().save(p), 2))
        yield Result(f"`verify`, {size}", best(lambda p=path: command("verify", p), 2))


def streams(folder):
    data, formula = frame(1_000_000, 20)
    header, _, body = write_csv(data, folder / "block.csv").read_bytes().partition(b"\n")
    for millions in (1, 10):
        with (folder / "data.csv").open("wb") as file:
            file.writelines([header, b"\n", *[body] * millions])
        pl.scan_csv(folder / "data.csv").sink_parquet(folder / "data.parquet")
        for kind in ("csv", "parquet"):
            arguments, peaks = ("fit", formula, folder / f"data.{kind}"), []
            seconds = best(lambda a=arguments, p=peaks: p.append(run("-c", PEAK_MEMORY, *a)), 2)
            peak = max(map(int, peaks))
            yield Result(f"{kind} of {millions},000,000 × 20, in {peak} MB", seconds)


OTHERS = [
    frames,
    lists_of_fractions,
    files,
    shapes,
    robust_errors,
    row_diagnostics,
    outputs,
    certificates,
    streams,
]
