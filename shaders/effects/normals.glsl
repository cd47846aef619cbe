/*{
  "summary": "Normals as short lines, with back faces in a warning colour.",
  "params": {
    "kind": {"type": "string", "enum": ["face", "vertex"], "default": "face",
             "description": "One line for each triangle, or for each of its corners."},
    "length": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.09,
               "description": "Of each line."},
    "width": {"type": "number", "minimum": 0.25, "maximum": 16, "default": 1.4,
              "description": "Pixels."},
    "color": {"format": "color", "default": "#1546d8", "description": "Of the lines."},
    "rainbow": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.85,
                "description": "How much a line's direction colours it: X red, Y green, Z blue."},
    "back_color": {"format": "color", "default": "#ff2d55", "description": "Of back faces."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.075,
                  "description": "The spacing of the lines; 0 takes the file's own triangles."}
  },
  "surface": "shaded",
  "smooth": true,
  "passes": {"line": {"vertices": 12, "triangles": 6}},
  "reach": "length",
  "showcase": {"turns": 1}
}*/

void surface_shade(inout Surface s) {
    if (!s.front) {
        s.color = p_back_color;
        s.metallic = 0.0;
    }
}

bool line_wanted(Triangle t) {
    return p_length > 0.0;
}

void emit_normal(vec3 position, vec3 normal) {
    piece.xyz = normal;
    emit_line(position, position + normal * p_length, p_width, 0.0);
}

void line_emit(Triangle t) {
    if (p_kind == 0) {
        emit_normal(t.m, t.n);
        return;
    }
    emit_normal(t.a, t.na);
    emit_normal(t.b, t.nb);
    emit_normal(t.c, t.nc);
}

void line_shade(inout Surface s) {
    vec3 hue = s.piece.xyz * s.piece.xyz;
    hue = mat3(1.0, 0.04, 0.10, 0.04, 0.72, 0.16, 0.02, 0.16, 1.0) * (hue / peak(hue));
    s.color = mix(p_color, min(hue, 1.0), p_rainbow) * mix(0.3, 1.0, s.data.x);
    s.emission = vec3(0.0);
    s.alpha = 1.0;
    s.unlit = true;
}
