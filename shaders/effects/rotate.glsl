/*{
  "summary": "Every triangle spins about its own centre.",
  "params": {
    "speed": {"type": "number", "minimum": -20, "maximum": 20, "default": 0.5,
              "description": "Radians a second."},
    "phase": {"type": "number", "minimum": -100, "maximum": 100, "default": 1,
              "description": "Each triangle's head start on the one before, in seconds."},
    "sides": {"type": "string", "enum": ["both", "front"], "default": "both",
              "description": "With front, a triangle vanishes as it turns away."},
    "axis": {"type": "string", "enum": ["diagonal", "random", "normal"], "default": "diagonal",
             "description": "(1, 1, 1), another for each triangle, or the triangle's normal."},
    "cell_size": {"type": "number", "minimum": 0, "maximum": 1, "default": 0.065,
                  "description": "The pieces' edge length; 0 takes the file's own triangles."}
  },
  "phases": {"start": "time * speed / tau", "step": "phase * speed / tau"},
  "surface": "none",
  "passes": {"spin": {"vertices": 3, "triangles": 1, "cull": "sides"}},
  "reach": "piece",
  "showcase": {"animate": {"time": [0, "tau / abs(speed)"]}, "loop": true}
}*/

bool spin_wanted(Triangle t) {
    return true;
}

void spin_emit(Triangle t) {
    vec3 axis = p_axis == 0 ? normalize(vec3(1.0)) : p_axis == 1 ? random_direction(t.i, 1u) : t.n;
    float way = random(t.i, 0u) < 0.5 ? 1.0 : -1.0;
    mat3 turn = rotation(axis, way * phase_angle(phase_start, phase_step, t.i));
    emit(t.m + turn * (t.a - t.m), turn * t.na, AT_A, vec4(0.0));
    emit(t.m + turn * (t.b - t.m), turn * t.nb, AT_B, vec4(0.0));
    emit(t.m + turn * (t.c - t.m), turn * t.nc, AT_C, vec4(0.0));
}
