"""--device."""

from support.daemon import run

CUBE = {"mesh": "demo:cube", "width": 32}


def test_software_is_llvmpipe_and_is_named(start_daemon):
    daemon = start_daemon("--device", "software")
    assert "llvmpipe" in daemon.client.get("/readyz").json()["renderer"]
    assert "llvmpipe" in daemon.log()


def test_the_first_device_is_the_one_that_auto_takes(api, start_daemon):
    assert start_daemon("--device", "0").client.render(CUBE).ok().body == api.render(CUBE).body


def test_gpu_never_falls_back(api, tmp_path, start_daemon):
    if "llvmpipe" in api.get("/readyz").json()["renderer"]:
        result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--device", "gpu")
        assert result.returncode == 1
        assert "GPU" in result.stderr
    else:
        client = start_daemon("--device", "gpu").client
        assert "llvmpipe" not in client.get("/readyz").json()["renderer"]


def test_an_unknown_device_is_answered_with_the_known_ones(tmp_path):
    result = run(tmp_path, "serve", "--listen", "127.0.0.1:0", "--device", "31")
    assert result.returncode != 0
    assert "(software)" in result.stderr
