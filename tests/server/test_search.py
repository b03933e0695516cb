import pytest

GOAL = "avoid writing dead temporary tiles back to HBM"


def ids(reply):
    return [hit["id"] for hit in reply["hits"]]


def test_a_goal_finds_discard_with_its_condition_and_the_lines_that_use_it(server):
    hits = server.get("/v1/search", q=GOAL, target="sm_90a", limit=3)["hits"]
    guide = next(hit for hit in hits if hit["id"] == "guide.discard")
    assert "after its last read" in guide["conditions"]

    use = guide["used_by"][0]["kernel"]
    sources = server.get(f"/v1/kernels/{use['id']}")["sources"]
    files = {file["path"]: file["content"].splitlines() for file in sources}
    lines = [files[part["path"]][part["first"] - 1 : part["last"]] for part in use["lines"]]
    assert "discard.global.L2 [%0], 128;" in str(lines)


@pytest.mark.parametrize(
    ("query", "guide"),
    [
        ("discard.global.L2", "discard"),
        ("createpolicy", "createpolicy"),
        ("applypriority", "applypriority"),
        ("prefetch", "prefetch"),
        ("L1::no_allocate", "eviction-priorities"),
        ("cache hint on ld and st", "cache-hints"),
        ("TMA cache hint", "tma-cache-hints"),
        ("L2 persistence", "l2-persistence"),
    ],
)
def test_each_guide_is_found_by_name(server, query, guide):
    reply = server.get("/v1/search", q=query, kind="guide", cuda="any", limit=1)
    assert ids(reply) == [f"guide.{guide}"]


@pytest.mark.parametrize(
    ("platform", "reason"),
    [({"target": "sm_75"}, "needs sm_80 or later"), ({"cuda": "11.2"}, "CUDA 11.4 or later")],
)
def test_an_old_platform_hides_discard_and_says_why(server, platform, reason):
    reply = server.get("/v1/search", q="discard", **platform)
    assert "guide.discard" not in ids(reply)
    hidden = {entry["id"]: entry["reason"] for entry in reply["hidden"]["entries"]}
    assert reason in hidden["guide.discard"]
    assert any(reason in hit.get("caveat", "") for hit in reply["hits"])


def test_any_turns_the_filters_off(server):
    reply = server.get("/v1/search", q="discard", target="any", cuda="any", kind="")
    assert (reply["target"], reply["cuda"], reply["hidden"]["count"]) == ("any", "any", 0)


def test_every_hit_can_be_read_whole(server):
    hits = server.get("/v1/search", q="L2 row rmsnorm", cuda="any", limit=100)["hits"]
    assert {hit["kind"] for hit in hits} == {"guide", "operator", "kernel", "technique"}
    for hit in hits:
        entry = server.get(f"/v1/entries/{hit['id']}")
        assert entry["title"] == hit["title"]
        assert entry["text"] and hit["snippet"]
        assert server.get(hit["source"]["url"])


@pytest.mark.parametrize("query", ['"', "%22(a AND", "%FF%FE", "*", "%00", "%E5%BF%AB"])
def test_no_query_is_a_syntax_error(server, query):
    assert server.request("GET", f"/v1/search?q={query.replace(' ', '+')}").status == 200


def test_a_goal_finds_the_cache_policy_technique_at_its_load_sites(server):
    goal = "keep one operand in L2 while streaming the other"
    hits = server.get("/v1/search", q=goal, limit=3)["hits"]
    hit = next(hit for hit in hits if hit["id"].startswith("technique.prenorm_gemm_tf32."))
    entry = server.get(f"/v1/entries/{hit['id']}")
    assert "guide.createpolicy" in entry["uses"]
    assert "tma_load(&shared.a[at.stage]" in entry["text"]


@pytest.mark.parametrize(
    ("goal", "operator"),
    [
        ("reduce without atomics", "cluster_centroid_stats"),
        ("median without sorting", "cluster_pairwise_stats"),
        ("nearest neighbours without materialising scores", "topk_exact"),
    ],
)
def test_a_goal_finds_its_technique(server, goal, operator):
    hits = server.get("/v1/search", q=goal, limit=3)["hits"]
    titles = [hit["title"].lower() for hit in hits if f"technique.{operator}." in hit["id"]]
    assert any(goal in title for title in titles)
