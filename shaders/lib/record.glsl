// Reads what records.c has worked out for this slot; see lighting_pass.h.

layout(binding = 0) uniform highp usamplerBuffer u_records;
flat in int v_first_texel;  // Where slot 0 would have its record.

struct PointRecord {
    vec3 position, normal;
    bool front;
    float open, lit;  // The shares of all light, and of the key light, that get here.
    float curvature;  // How far the normal turns in a pixel.
    vec4 tangent;     // For points and lines, the place within the disc instead.
    vec4 color, data, piece;
    vec3 rest;  // The point of the model at rest, in its unit space.
};

// As enum mesh_map_kind.
const int MAP_BASE_COLOR = 0, MAP_METALLIC_ROUGHNESS = 1, MAP_NORMAL = 2, MAP_OCCLUSION = 3,
          MAP_EMISSIVE = 4, MAP_SPECULAR = 5, MAP_SPECULAR_COLOR = 6, MAP_SHEEN_COLOR = 7,
          MAP_SHEEN_ROUGHNESS = 8, MAP_TRANSMISSION = 9, MAP_THICKNESS = 10, MAP_CLEARCOAT = 11,
          MAP_CLEARCOAT_ROUGHNESS = 12, MAP_CLEARCOAT_NORMAL = 13, MAP_IRIDESCENCE = 14,
          MAP_IRIDESCENCE_THICKNESS = 15, MAP_ANISOTROPY = 16;

uvec4 g_map_texels[5];

vec4 record_bytes(uint word) {
    return vec4(ivec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255u)) / 255.0;
}

// White for a map that the material lacks.
vec4 record_map(int kind) {
    bool is_held = RECORD_MAPS > 0 && RECORD_MAPS + kind / 4 < RECORD_SIZE;
    return is_held ? record_bytes(g_map_texels[kind / 4][kind % 4]) : vec4(1.0);
}

vec3 record_color_map(int kind) {
    bool is_held = RECORD_MAPS > 0 && RECORD_MAPS + kind / 4 < RECORD_SIZE;
    return is_held ? decode_srgb(record_map(kind).rgb) : vec3(1.0);
}

PointRecord record_read() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int slot = (pixel.y >> 1) * 512 + (pixel.x >> 1) * 4 + (pixel.y & 1) * 2 + (pixel.x & 1);
    int start = v_first_texel + slot * RECORD_SIZE;
    uvec4 first = texelFetch(u_records, start), second = texelFetch(u_records, start + 1);
    vec4 bytes = record_bytes(first.w);
    ivec4 tangent = ivec4(uvec4(second.w, second.w >> 10, second.w >> 20, second.w >> 30) & 1023u);
    PointRecord record =
        PointRecord(uintBitsToFloat(first.xyz), uintBitsToFloat(second.xyz), bytes.w > 0.0, bytes.x,
                    bytes.y, bytes.z, vec4(vec3(tangent.xyz) / 511.0 - 1.0, 1 - 2 * tangent.w),
                    vec4(1.0), vec4(0.0), vec4(0.0), vec3(0.0));
#if RECORD_COLOR
    record.color = uintBitsToFloat(texelFetch(u_records, start + RECORD_COLOR));
#endif
#if RECORD_PIECE
    record.data = uintBitsToFloat(texelFetch(u_records, start + RECORD_PIECE));
    record.piece = uintBitsToFloat(texelFetch(u_records, start + RECORD_PIECE + 1));
#endif
#if RECORD_REST
    record.rest = uintBitsToFloat(texelFetch(u_records, start + RECORD_REST).xyz);
#endif
#if RECORD_MAPS
    for (int i = 0; i < RECORD_SIZE - RECORD_MAPS; i++)
        g_map_texels[i] = texelFetch(u_records, start + RECORD_MAPS + i);
#endif
    return record;
}
