import html
import re
import subprocess

import pytest
from kzoo_client import Server

PAGE = """<title>Start — Gadget Manual 1.2 documentation</title>
<section id="start"><h1>1. Start</h1>
<p>Wind the échidna.</p><pre>a
  b</pre></section>"""
PTX = "manual.ptx-isa-9-1."


def ingest(kzoo, data, *paths):
    command = [kzoo, "ingest", *paths, "--data", data]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_page_is_searchable_on_return_while_a_server_runs(kzoo, server, tmp_path):
    page = tmp_path / "index.html"
    page.write_text(PAGE)
    assert server.get("/v1/search", q="échidna")["hits"] == []
    assert "1 of 1 pages new or changed" in ingest(kzoo, server.data, tmp_path).stdout
    [hit] = server.get("/v1/search", q="échidna")["hits"]
    assert (hit["title"], hit["source"]["version"]) == ("Start", "1.2")

    page.write_bytes(("\ufeff" + PAGE.replace("\n", "\r\n")).encode())
    assert "0 of 1 pages new or changed" in ingest(kzoo, server.data, page).stdout


def test_an_unreadable_path_is_named_and_the_rest_go_in_without_a_server(kzoo, tmp_path):
    (tmp_path / "good.html").write_text(PAGE)
    (tmp_path / "empty.html").write_text("")
    done = ingest(kzoo, tmp_path / "data", tmp_path / "absent", tmp_path)
    assert done.returncode == 1
    assert "absent: there is no such file" in done.stderr
    assert "empty.html: it has no <title>" in done.stderr
    with Server(kzoo, tmp_path / "data") as server:
        assert len(server.get("/v1/search", q="échidna")["hits"]) == 1


@pytest.fixture(scope="module")
def with_ptx(kzoo, server, ptx_manual):
    assert ingest(kzoo, server.data, ptx_manual).returncode == 0
    return server


def test_every_code_block_and_table_row_of_the_ptx_manual_is_intact(with_ptx, ptx_manual):
    page = (ptx_manual / "index.html").read_text()
    sections = re.findall(r'<section id="([^"]+)">(.*?)(?=<section|</section>)', page, re.S)
    blocks = 0
    for anchor, source in sections:
        if "<pre>" not in source and "<tr" not in source:
            continue
        name = re.sub("[^a-z0-9]+", "-", anchor.lower())
        entry = with_ptx.get(f"/v1/entries/{PTX}{name}")
        assert entry["source"]["url"].endswith(f"#{anchor}")
        text = re.sub(r"(?m)^[ >]+", "", entry["text"])
        assert len(re.findall(r"(?m)^\| ", text)) >= source.count("<tr"), anchor
        outside_tables = re.sub(r"<table.*?</table>", "", source, flags=re.S)
        for code in re.findall(r"<pre>(.*?)</pre>", outside_tables, re.S):
            code = html.unescape(re.sub("<[^>]+>", "", code))
            assert re.sub(r"(?m)^[ >]+", "", code) in text, anchor
            blocks += 1
    assert blocks > 800


@pytest.mark.parametrize(
    ("name", "allowed", "refused"),
    [
        ("discard", {"target": "sm_80"}, {"target": "sm_75"}),
        ("discard", {"cuda": "11.4"}, {"cuda": "11.2"}),
        ("wgmma.fence", {"target": "sm_90a"}, {"target": "sm_100a"}),
        ("tcgen05.commit", {"target": "sm_103a"}, {"target": "sm_120a"}),
    ],
)
def test_the_ptx_manual_is_matched_to_the_platform(with_ptx, name, allowed, refused):
    def search(platform):
        return with_ptx.get("/v1/search", q=name, kind="manual", **{"cuda": "any"} | platform)

    section = search(allowed)["hits"][0]
    assert section["title"].endswith(f": {name}")
    reply = search(refused)
    assert section["id"] not in [hit["id"] for hit in reply["hits"]]
    assert section["id"] in [entry["id"] for entry in reply["hidden"]["entries"]]
