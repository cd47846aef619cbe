// Asks a "cut" effect's kept() about a mesh's vertices. llvmpipe's transform feedback costs far more
// than kept() does, so each run takes four of them.

layout(location = 0) in mat4x3 a_positions;  // At rest if the effect is anchored.

out vec4 v_answer;

void main() {
    for (int i = 0; i < 4; i++) {
#ifdef ANCHORED
        v_answer[i] = kept(u_upright * a_positions[i]);
#else
        v_answer[i] = kept(u_upright * a_positions[i] + u_origin);
#endif
    }
}
