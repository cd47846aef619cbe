// A point of a surface, ready to be lit. An effect's shade function may change any of it.
struct Surface {
    vec3 position;
    vec3 normal;  // Of unit length, on the side that is seen.
    bool front;   // Whether that is the triangle's front.
    vec3 color;   // Linear, like emission.
    float alpha;
    float metallic, roughness;
    vec3 emission;
    vec4 data;   // What the effect gave emit(), interpolated.
    vec4 piece;  // The effect's `piece`, as it was at the triangle's last vertex.
};

uniform vec4 u_base_color;
uniform vec3 u_emissive;
uniform vec2 u_metallic_roughness;

Surface material_surface(vec3 position, vec3 normal, bool front, vec4 vertex_color) {
    vec4 base = u_base_color * vertex_color;
    return Surface(position, unit(front ? normal : -normal), front, base.rgb, base.a,
                   u_metallic_roughness.x, u_metallic_roughness.y, u_emissive, vec4(0.0),
                   vec4(0.0));
}
