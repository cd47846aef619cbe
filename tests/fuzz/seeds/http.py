from support.client import multipart


def message(line, headers, body=b""):
    lines = [line, "Host: localhost", *(f"{name}: {text}" for name, text in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def seeds():
    form, headers = multipart({"width": "16"}, {"mesh": ("a.obj", b"v 0 0 0")})
    chunked = {"Transfer-Encoding": "chunked"}
    yield message("GET /v1/render?a=%0d%0a&b&&c=%00 HTTP/1.1", {"X-Request-ID": "a"}) * 2
    yield message("HEAD /v1/render?a=%c3%a9+b HTTP/1.0", {"Connection": "keep-alive"})
    yield message("POST /v1/render HTTP/1.1", headers | {"Content-Length": len(form)}, form) * 2
    yield message("PUT /v1/a HTTP/1.1", {"Expect": "100-continue", "Content-Length": 2}, b"{}")
    yield message("PUT /other HTTP/1.1", {"Content-Length": 5000}, b"abc")
    yield message("PUT /v1/a HTTP/1.1", chunked, b"2;x=y\r\nab\r\n0\r\nTrailer: 1\r\n\r\n")
    yield message("PUT /v1/a HTTP/1.1", chunked, (b"200\r\n%512s\r\n" % b"") * 3 + b"0\r\n\r\n")
