import json
import re
import subprocess
import sys

import numpy as np

import svlib
from svbook.paths import BOOK_DIRECTORY


def test_api_page_plug_in_works_in_every_command(sample, tmp_path):
    page = (BOOK_DIRECTORY / "appendices" / "api.md").read_text(encoding="utf-8")
    (tmp_path / "my_system.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    first, second = (each.path for each in sample.utterances[:2])
    root = first.parents[1]
    (tmp_path / "trials").write_text(f"1 {first.relative_to(root)} {second.relative_to(root)}\n")

    def run_command(*arguments):
        command = [sys.executable, "-P", "-m", "svlib", *map(str, arguments)]
        command += ["--system", "my_system:MeanCepstrum"]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    means = [svlib.mfcc(svlib.load_audio(path)).mean(axis=0) for path in (first, second)]
    expected = -np.linalg.norm(means[0] - means[1])
    options = "--threshold", -1000, "--json"
    assert json.loads(run_command("evaluate", "--json"))["identification"] > 0.5
    assert np.isclose(
        json.loads(run_command("compare", first, second, *options))["score"], expected
    )
    assert json.loads(run_command("verify", root, "fvmh0", first, *options))["accepted"]
    run_command("score", "trials", "--audio", root, "--output", "scores")
    assert np.isclose(float((tmp_path / "scores").read_text().split()[-2]), expected, rtol=1e-4)
    run_command("embed", "sample", "--output", "embeddings.npz")
    embedding = np.load(tmp_path / "embeddings.npz")["embeddings"][0]
    np.testing.assert_allclose(embedding, means[0] / np.linalg.norm(means[0]), atol=1e-6)
