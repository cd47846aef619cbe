// Covers a range of slots; see lighting_pass.h. Squares of four slots run along rows, so a range is
// three rectangles: the end of its first row, the whole rows, and the start of its last.

uniform ivec3 u_squares;  // The first, the last, and how many rows there are.
uniform int u_first_texel;

flat out FrameConstants v_frame;
flat out MaterialConstants v_material;
flat out int v_first_texel;

const int ROW = 128;

void main() {
    ivec2 first = ivec2(u_squares.x % ROW, u_squares.x / ROW);
    ivec2 last = ivec2(u_squares.y % ROW, u_squares.y / ROW);
    bool one_row = first.y == last.y;
    int part = gl_VertexID / 6, corner = gl_VertexID % 6;
    ivec4 box = part == 0   ? ivec4(first, one_row ? last.x + 1 : ROW, first.y + 1)
                : one_row   ? ivec4(0)
                : part == 1 ? ivec4(0, first.y + 1, ROW, last.y)
                            : ivec4(0, last.y, last + 1);
    ivec2 place = ivec2(corner % 2 == 0 ? box.x : box.z, corner >= 2 && corner < 5 ? box.w : box.y);
    gl_Position = vec4(2.0 * vec2(place) / vec2(ROW, u_squares.z) - 1.0, 0.0, 1.0);
    v_frame = u_frame;
    v_material = u_material;
    v_first_texel = u_first_texel;
}
