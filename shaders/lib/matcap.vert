// One triangle that covers the viewport.

out vec2 v_point;

void main() {
    v_point = vec2(gl_VertexID & 2, gl_VertexID << 1 & 2);
    gl_Position = vec4(2.0 * v_point - 1.0, 0.0, 1.0);
}
