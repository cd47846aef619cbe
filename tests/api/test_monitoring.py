"""Metrics, as Prometheus's own parser reads them, and the log."""

import re
from datetime import datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import formats, shapes
from support.daemon import Daemon

CUBE = {"mesh": "demo:cube", "width": 16}


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("daemon"), "--workers", "1") as running:
        yield running


def logged(daemon, reply):
    return daemon.entry(reply.headers["X-Request-ID"])


def scrape(api):
    """Maps a sample's name and label values, in the order of the labels' names, to its value."""
    reply = api.get("/metrics").ok()
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    families = list(text_string_to_metric_families(reply.body.decode()))
    assert all(family.documentation and family.type != "unknown" for family in families)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_what_happened(start_daemon):
    daemon = start_daemon()
    api, model = daemon.client, formats.obj(shapes.box())
    replies = [api.render(CUBE), api.render_file(model, width=16), api.render(CUBE, width=1)]
    replies += [api.get(f"/{path}-{i}") for i in range(2) for path in ("odd", "v1/meshes/odd")]
    replies += [api.send("ODD", "/v1/render")]
    for reply in replies:
        logged(daemon, reply)
    samples = scrape(api)
    assert {key[1:]: n for key, n in samples.items() if key[0] == "facetd_requests_total"} == {
        ("POST", "/v1/render", "200"): 2,
        ("POST", "/v1/render", "422"): 1,
        ("GET", "/v1/meshes/{name}", "404"): 2,
        ("other", "other", "404"): 2,
        ("other", "other", "405"): 1,
    }
    stages = "facetd_stage_duration_seconds"
    buckets = [n for key, n in samples.items() if key[::2] == (f"{stages}_bucket", "draw")]
    assert buckets == sorted(buckets) and buckets[-1] == samples[f"{stages}_count", "draw"] == 2
    assert samples[f"{stages}_count", "import"] == 1
    assert samples["facetd_errors_total", "out_of_range"] == 1
    assert samples["facetd_sent_bytes_total",] == sum(len(reply.body) for reply in replies)
    assert samples["facetd_ready_workers",] == 1 and samples["facetd_resident_bytes",] > 0
    assert samples["facetd_waiting_requests",] == samples["facetd_worker_restarts_total",] == 0


@pytest.mark.parametrize("change", [{}, {"sequence": {"frames": 3}}], ids=["still", "sequence"])
def test_a_render_is_logged_once_it_has_ended(daemon, change):
    reply = daemon.client.render_by_query(CUBE | change).ok()
    entry = logged(daemon, reply)
    expected = {"level": "info", "client": "127.0.0.1", "method": "GET", "path": "/v1/render"}
    expected |= {"status": 200, "mesh": "demo:cube", "effect": "none", "bytes_out": len(reply.body)}
    assert expected.items() <= entry.items() and "code" not in entry
    assert datetime.fromisoformat(entry["time"]).tzname() == "UTC"
    timing = dict(re.findall(r"(\w+);dur=([\d.]+)", reply.headers["Server-Timing"]))
    assert float(timing["draw"]) <= float(timing["total"]) <= entry["duration_ms"] + 0.01


def test_a_clients_text_stays_text(daemon):
    reply = daemon.client.get("/a%22%5C%0A%FF%C3%A9")
    entry = logged(daemon, reply)
    assert (entry["path"], entry["code"]) == ('/a"\\??é', "route_not_found")
    assert reply.headers["Server-Timing"].startswith("total;dur=")


def test_only_a_sane_request_id_is_kept(daemon):
    def id_for(given):
        reply = daemon.client.with_headers({"X-Request-ID": given}).get("/healthz")
        return logged(daemon, reply)["request_id"]

    assert id_for("Root=1-abc_2.3") == "Root=1-abc_2.3"
    for given in ("", 'a"b', "a b", "a" * 129):
        assert re.fullmatch("[0-9a-f]{32}", id_for(given))


def test_a_quiet_log_keeps_failures(start_daemon):
    daemon = start_daemon("--log-requests", "false", "--timeout", "0.2")
    daemon.client.get("/healthz").ok()
    with daemon.stalled():
        entry = logged(daemon, daemon.client.render(CUBE))
    assert (entry["level"], entry["status"], entry["code"]) == ("error", 503, "deadline_passed")
    assert "/healthz" not in daemon.log()
