from support.client import multipart


def seeds():
    files = {"mesh": ("a.obj", b"v 0 0 0\r\n--"), "side": ('a \\"b\\" %22.mtl', b"")}
    for body, headers in multipart({"width": "16"}), multipart({"request": "{}"}, files):
        yield f"{headers['Content-Type']}\n".encode() + body
    yield (
        b'Multipart/Form-Data; charset=utf-8; boundary="b"\npreamble\r\n--b \r\n'
        b"content-disposition: form-data; name=mesh; filename*=UTF-8''%C3%A9.stl\r\n"
        b"Content-Type: model/stl\r\nContent-Transfer-Encoding: binary\r\n\r\nx\r\n--b--\r\nend"
    )
