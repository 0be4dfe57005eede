"""What a type checker makes of a user's program. `.ci/run` runs this, since it needs mypy."""

import re

from mypy import api

PROGRAM = """
import dask.array as da
import numpy as np
import pandas as pd
import pairspec
import pairspec_conformance

x = np.ones((3, 2))
lazy: da.Array = da.Array({}, "lazy", ((3,), (2,)), float)
reveal_type(pairspec.cdist(x, [[0, 1]], "cosine", w=[1, 2]))  # numpy.ndarray
reveal_type(pairspec.pdist(x))  # numpy.ndarray
reveal_type(pairspec.nearest(x, k=2)[1])  # numpy.ndarray
reveal_type(pairspec.cdist(lazy))  # dask.array.core.Array
reveal_type(pairspec.paired(x, lazy))  # dask.array.core.Array
reveal_type(pairspec.nearest(lazy, x)[0])  # dask.array.core.Array
reveal_type(pairspec.Index(pairspec.Bits([[1]]), "dice").nearest(k=1)[0])  # numpy.ndarray
reveal_type(pairspec.distance("ab", "ac", "hamming"))  # float
reveal_type(pairspec.MinkowskiDistance(p=1, workers=2).matrix(x))  # numpy.ndarray
reveal_type(pairspec.DTWDistance(window=3).window)  # int | None
reveal_type(pairspec.sklearn.NeighborsTransformer(radius=1).radius)  # float | None
pairspec.cdist(pd.DataFrame(x))
pairspec.squarform(x)  # attr-defined
pairspec_conformance.chek("numpy")  # attr-defined
pairspec.cdist(3.5)  # call-overload
pairspec.paired(x, None)  # call-overload
pairspec.EuclideanDistance(p=2)  # call-arg
"""


def test_each_line_gets_the_verdict_in_its_comment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "program.py").write_text(PROGRAM)
    output = api.run(
        ["--ignore-missing-imports", "--disable-error-code=import-untyped", "program.py"]
    )[0]
    said = re.findall(r"^program.py:(\d+): (error: .*|note: Revealed .*)", output, re.MULTILINE)
    lines = enumerate(PROGRAM.splitlines(), 1)
    expected = {str(n): line.partition("  # ")[2] for n, line in lines if "  # " in line}
    assert [number for number, _ in said] == list(expected), output
    for number, message in said:
        assert expected[number] in message.replace("builtins.", ""), message
