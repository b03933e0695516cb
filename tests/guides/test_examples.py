"""Each guide's example is assembled for what the guide says it needs."""

import re
import subprocess
from pathlib import Path

import pytest

GUIDES = sorted((Path(__file__).resolve().parents[2] / "guides").glob("*.md"))
OLDEST_SM = 75  # that CUDA 13 compiles for
FIRST_PTX = {75: (6, 3), 80: (7, 0), 90: (7, 8)}  # that knows each target


def assemble(nvcc, ptx, version, target, folder):
    ptx = re.sub(r"\.version \S+", ".version {}.{}".format(*version), ptx)
    (folder / "edited.ptx").write_text(re.sub(r"\.target \S+", f".target {target}", ptx))
    command = [nvcc, "-cubin", f"-arch={target}", "-rdc=true", "edited.ptx"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_a_guide_has_all_its_parts_and_its_links_lead_somewhere(guide, server):
    entry = server.get(f"/v1/entries/guide.{guide.stem}")
    for heading in ("When it pays", "Conditions of use", "Requires", "Example"):
        assert f"\n## {heading}\n" in entry["text"]
    assert f"PTX {entry['requirements']['ptx']}" in entry["text"]
    for link in re.findall(r"\]\((/v1/[^)]+)\)", entry["text"]):
        assert server.get(link)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.stem)
def test_the_example_needs_just_what_the_guide_says(guide, server, nvcc, tmp_path):
    entry = server.get(f"/v1/entries/guide.{guide.stem}")
    [example] = re.findall(r"```cuda\n(.*?)```", entry["text"], re.S)
    major, minor = map(int, entry["requirements"]["ptx"].split("."))
    target = entry["requirements"]["targets"][0]
    sm = int(re.search(r"\d+", target)[0])
    if sm < OLDEST_SM:
        sm, target = OLDEST_SM, f"sm_{OLDEST_SM}"

    (tmp_path / "example.cu").write_text(example)
    command = [nvcc, "-ptx", "-rdc=true", f"-arch={target}", "example.cu"]
    subprocess.run(command, cwd=tmp_path, check=True)
    ptx = (tmp_path / "example.ptx").read_text()
    done = assemble(nvcc, ptx, max((major, minor), FIRST_PTX[sm]), target, tmp_path)
    assert done.returncode == 0, done.stderr

    if "asm" in example and sm > OLDEST_SM:
        older = max(known for known in FIRST_PTX if known < sm)
        assert assemble(nvcc, ptx, (major, minor), f"sm_{older}", tmp_path).returncode != 0
    if "asm" in example and minor > 0 and (major, minor) > FIRST_PTX[sm]:
        assert assemble(nvcc, ptx, (major, minor - 1), target, tmp_path).returncode != 0
