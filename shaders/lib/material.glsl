// A point of a surface, ready to be lit. An effect's shade function may change any of it.
struct Surface {
    vec3 position;
    vec3 normal;  // Of unit length, on the side that is seen.
    bool front;   // Whether that is the triangle's front.
    vec3 color;   // Linear, like emission.
    float alpha;
    float metallic, roughness;
    float occlusion;  // The share of the studio's light that gets here.
    vec3 emission;
    bool unlit;  // Its colour reaches the image as it is.
    vec4 data;   // What the effect gave emit(), interpolated.
    vec4 piece;  // The effect's `piece`, as it was at the triangle's last vertex.
};

uniform vec4 u_base_color;
#ifdef EMISSIVE
uniform vec3 u_emissive;
#else
const vec3 u_emissive = vec3(0.0);
#endif
uniform float u_back_light;  // Scales the sRGB value of back faces.
#ifdef UNLIT
const bool u_unlit = true;
#else
const bool u_unlit = false;
#endif
uniform bool u_blended;
uniform vec4 u_factors;  // Metallic, roughness, normal scale, occlusion strength.

#ifdef MAPS
// In the order of enum mesh_map_kind. Each picks and transforms one of the two sets of coordinates.
uniform mat4x2 u_map_matrices[5];
uniform vec2 u_map_offsets[5];
uniform vec2 u_factors_mapped;  // 0 for a metallic or roughness that the request has set.
layout(binding = 0) uniform highp sampler2D u_color_map;
layout(binding = 6) uniform highp sampler2D u_metallic_roughness_map;
layout(binding = 2) uniform highp sampler2D u_normal_map;
layout(binding = 3) uniform highp sampler2D u_occlusion_map;
layout(binding = 4) uniform highp sampler2D u_emissive_map;

vec2 map_point(int map, vec4 uv) {
    return u_map_matrices[map] * uv + u_map_offsets[map];
}
#endif

#if defined(NORMAL_MAP) && defined(FRAGMENT_STAGE)
// The tangents come from how the position changes with the texture's coordinates, so they need no
// attribute and still hold on pieces that an effect has moved. A map's green points toward lower v.
vec3 bumped(vec3 position, vec3 normal, vec2 point) {
    mat2 texels = mat2(dFdx(point), dFdy(point));
    mat2x3 along = mat2x3(dFdx(position), dFdy(position)) *
                   mat2(texels[1].y, -texels[0].y, -texels[1].x, texels[0].x);
    along *= sign(determinant(texels)) * 1e6;
    vec3 tangent = along[0] - normal * dot(normal, along[0]);
    vec3 bitangent = normal * dot(normal, along[1]) - along[1];
    vec3 bump = texture(u_normal_map, point).xyz * 2.0 - 1.0;
    bump.xy *= determinant(texels) == 0.0 ? 0.0 : u_factors.z;
    return unit(mat3(unit(tangent), unit(bitangent), normal) * bump);
}
#endif

Surface material_surface(vec3 position, vec3 normal, bool front, vec4 vertex_color, vec4 uv) {
    vec4 base = u_base_color;
#ifdef SRGB_COLORS
    vec3 encoded = max(vertex_color.rgb, 0.0);
    vertex_color.rgb = mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92,
                           lessThan(encoded, vec3(0.04045)));
#endif
#ifdef COLORS
    base *= vertex_color;
#endif
    Surface s = Surface(position, unit(normal), front, base.rgb, base.a, u_factors.x, u_factors.y,
                        1.0, u_emissive, u_unlit, vec4(0.0), vec4(0.0));
#ifdef COLOR_MAP
    vec4 texel = texture(u_color_map, map_point(0, uv));
    s.color *= texel.rgb;
    s.alpha *= texel.a;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 metallic_roughness = texture(u_metallic_roughness_map, map_point(1, uv));
    s.metallic *= mix(1.0, metallic_roughness.b, u_factors_mapped.x);
    s.roughness *= mix(1.0, metallic_roughness.g, u_factors_mapped.y);
#endif
#if defined(NORMAL_MAP) && defined(FRAGMENT_STAGE)
    s.normal = bumped(position, s.normal, map_point(2, uv));
#endif
#ifdef OCCLUSION_MAP
    s.occlusion = mix(1.0, texture(u_occlusion_map, map_point(3, uv)).r, u_factors.w);
#endif
#ifdef EMISSIVE_MAP
    s.emission *= texture(u_emissive_map, map_point(4, uv)).rgb;
#endif
    s.normal = front ? s.normal : -s.normal;
    s.occlusion *= front ? 1.0 : u_back_light * u_back_light;
    return s;
}

// One colour that stands for a surface in an exported file.
vec4 exported_color(Surface s) {
    return vec4(s.color / (1.0 + 16.0 * peak(s.emission)) + s.emission, u_blended ? s.alpha : 1.0);
}
