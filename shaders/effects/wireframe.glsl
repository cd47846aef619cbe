/*{
  "summary": "The mesh's edges as even lines, over the surface or alone.",
  "params": {
    "edges": {"type": "string", "enum": ["all", "creases"], "default": "all",
              "description": "Every edge, or only creases and open borders."},
    "crease_angle": {"type": "number", "minimum": 0, "maximum": 180, "default": 30,
                     "description": "Degrees between two faces that make their edge a crease."},
    "surface": {"type": "boolean", "default": true, "description": "Whether the surface shows."},
    "width": {"type": "number", "minimum": 0.25, "maximum": 16, "default": 0.9,
              "description": "Pixels."},
    "crease_width": {"type": "number", "minimum": 0.25, "maximum": 16, "default": 1.8,
                     "description": "Pixels, for creases and open borders."},
    "color": {"format": "color", "default": "#1546d8", "description": "Of the lines."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.045,
                  "description": "Cells of this size show on a mesh with edges under a third of it; 0 never."}
  },
  "cells": "cell_size * less(3 * edge, cell_size) * (1 - edges)",
  "folds": true,
  "hidden": "1 - surface",
  "smooth": true,
  "passes": {"line": {"vertices": 12, "triangles": 6}},
  "showcase": {"turns": 1}
}*/

bool is_crease(float fold) {
    return u_cell == 0.0 && fold > radians(p_crease_angle);
}

// Of the two triangles on an edge, the one that runs along it one particular way draws it.
bool draws(vec3 from, vec3 to, float fold) {
    bool first = from.x != to.x ? from.x < to.x : from.y != to.y ? from.y < to.y : from.z < to.z;
    return (first || fold > TAU / 2.0) && (p_edges == 0 || is_crease(fold));
}

bool line_wanted(Triangle t) {
    return draws(t.a, t.b, t.mark.x) || draws(t.b, t.c, t.mark.y) || draws(t.c, t.a, t.mark.z);
}

void emit_edge(vec3 from, vec3 to, float fold) {
    if (draws(from, to, fold))
        emit_line(from, to, is_crease(fold) ? p_crease_width : p_width, 0.25 * u_cell);
}

void line_emit(Triangle t) {
    emit_edge(t.a, t.b, t.mark.x);
    emit_edge(t.b, t.c, t.mark.y);
    emit_edge(t.c, t.a, t.mark.z);
}

// With no surface to hide them, far lines are greyer, so that the shape still reads.
void line_shade(inout Surface s) {
    float far = p_surface ? 0.0 : smoothstep(-0.25, 0.45, -(u_camera * s.position).z);
    s.color = mix(p_color, mix(p_color, vec3(0.2), 0.8), far);
    s.emission = vec3(0.0);
    s.alpha = 1.0;
    s.unlit = true;
}
